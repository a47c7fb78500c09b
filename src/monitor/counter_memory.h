#pragma once

#include <set>
#include <vector>

#include "monitor/server_page.h"
#include "telemetry/series.h"

namespace drover::monitor {

/// Turns one server's counters into growth. Its memory is bounded.
class CounterMemory {
 public:
  /// Since the call before, summed over the sets of labels. What is new, or has fallen, counts from
  /// zero. A histogram that has not grown is left out.
  std::vector<telemetry::Reading> growth_to(const Counts& counts);

  /// Whether it has left out a histogram whose bounds keep changing.
  [[nodiscard]] bool has_too_many_bounds() const { return has_too_many_bounds_; }

 private:
  bool admit_bounds(std::string_view name, const Count& count);

  Counts last_;  ///< With those that a page has lacked, so that they do not count again.
  std::map<std::string_view, std::set<double>> bounds_;
  bool has_too_many_bounds_ = false;
};

}  // namespace drover::monitor
