#pragma once

#include <map>
#include <set>

#include "billing/spell.h"

namespace drover::billing {

/// What running work has cost so far, and costs an hour.
struct Accrual {
  Money so_far;
  Money this_month;
  Money rate;

  Accrual& operator+=(const Accrual& other);
};

/// The priced attempts that are running, summed up by payer. Nothing is written while they run.
class Meters {
 public:
  using Run = std::pair<std::int64_t, std::int64_t>;  ///< A workload, and a position in it.

  /// Does nothing if the run is metered already.
  void start(Run run, const Payer& payer, Money rate, TimePoint since);

  /// Does nothing unless it is.
  void stop(Run run);

  /// By user, of those who have any running.
  [[nodiscard]] std::map<std::string, Accrual> accruals_in(const std::string& project,
                                                           TimePoint now) const;
  [[nodiscard]] std::set<std::int64_t> workloads_of(const Payer& payer) const;

 private:
  struct Meter {
    Payer payer;
    Money rate;
    TimePoint since;
  };
  struct Sum {
    __int128 rate = 0;
    __int128 rate_times_start = 0;
    std::set<std::pair<TimePoint, Run>> runs;
  };

  std::map<Run, Meter> meters_;
  std::map<Payer, Sum> sums_;
};

}  // namespace drover::billing
