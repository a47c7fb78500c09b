#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// The indexes of an array's runs, in rising order, and how many may run at once. A run's
/// position counts from 0 in that order.
class Array {
 public:
  /// Reads "1-100%10", "0-15:4" or "1,5,7-9", with or without brackets around it.
  static Result<Array> parse(std::string_view text);

  /// From `first` to `last`, which is not less.
  static Array range(std::int64_t first, std::int64_t last, std::optional<std::int64_t> parallel);

  /// The shortest text that parses to this array.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t index_at(std::int64_t position) const;
  [[nodiscard]] std::optional<std::int64_t> position_of(std::int64_t index) const;

  /// The distance between indexes if it is the same throughout, else 1.
  [[nodiscard]] std::int64_t step() const;
  [[nodiscard]] std::optional<std::int64_t> parallel() const { return parallel_; }

  [[nodiscard]] bool has_same_indexes(const Array& other) const { return spans_ == other.spans_; }

 private:
  struct Span {
    std::int64_t first_position;
    std::int64_t first;
    std::int64_t step;
    std::int64_t count;
    bool operator==(const Span&) const = default;
  };
  void append(std::int64_t index);

  std::vector<Span> spans_;
  std::optional<std::int64_t> parallel_;
};
DROVER_CODEC(Array);

}  // namespace drover
