#pragma once

// Prometheus' text format, as pages that nobody vouches for have it.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace drover::telemetry {

/// One line of a page, such as `requests_total{code="200"} 7`. It points into the page.
struct PageLine {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> labels;  ///< With values as written.
  double value = 0;  ///< It may be NaN or infinite.

  /// The value with its escapes undone; empty if there is no such label.
  [[nodiscard]] std::string label(std::string_view wanted) const;
};

/// The lines that are neither figures, comments nor empty.
struct BadLines {
  std::size_t count = 0;
  std::size_t first = 0;  ///< Its number, from 1.
};

/// Hands each figure to `take`, and skips the rest. It takes time in proportion to the page, and no
/// more memory than one line's labels. Timestamps and OpenMetrics' exemplars are ignored.
BadLines read_prometheus_text(std::string_view page,
                              const std::function<void(const PageLine&)>& take);

/// A value or a bucket's bound, such as "1e-3", "+Inf" or "NaN". False if it is no number.
bool read_prometheus_number(std::string_view text, double& number);

}  // namespace drover::telemetry
