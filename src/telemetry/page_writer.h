#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace drover::telemetry {

/// As they stand between a line's braces. A value may be any bytes. Join two lists with a comma.
std::string page_labels(
    std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

/// Writes a page in Prometheus' text format. Lines may be added in any order.
class PageWriter {
 public:
  struct Family {
    std::string_view name;
    std::string_view help;  ///< One line, with no backslash.
  };

  /// A counter if its name ends in _total, and else a gauge.
  void add(const Family& family, std::string_view labels, double value);

  /// `counts` are not cumulative, and have one more for what is past the last bound.
  void add_histogram(const Family& family, std::string_view labels, std::span<const double> bounds,
                     std::span<const std::int64_t> counts, double sum);

  [[nodiscard]] std::string text() const;

 private:
  std::string& lines_of(const Family& family, std::string_view type);

  std::map<std::string, std::string, std::less<>> families_;
};

}  // namespace drover::telemetry
