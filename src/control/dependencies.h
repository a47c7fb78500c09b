#pragma once

// Whether what a workload waits for has happened.

#include <functional>

#include "control/live_workload.h"

namespace drover::control {

/// Gives null for a workload that has been purged.
using Finder = std::function<const LiveWorkload*(std::int64_t)>;

/// What must be in memory before all of `waits` can be judged.
std::vector<store::Load> loads_for(const std::vector<Wait>& waits);

/// A singleton's waits, with those for its `namesakes` in place of any that it had.
std::vector<Wait> with_namesakes(const WorkloadHeader& own, std::vector<Wait> waits,
                                 const std::vector<Wait>& namesakes);

/// Judges the waits for the workload that `changed`, by its runs that did; or else all of them, by
/// all that `loads_for` brought in.
WaitReview review(const WorkloadHeader& own, std::vector<Wait> waits,
                  std::optional<std::int64_t> changed, const Finder& find, TimePoint now);

/// A position for which no wait has been met singly, as is so of every untouched run.
inline constexpr std::int64_t any_untouched = -1;

bool holds_back(const WorkloadHeader& own, const std::vector<Wait>& waits, std::int64_t position);

/// The wait by which the run at `position` can never start, or null.
const Wait* lost_wait(const WorkloadHeader& own, const std::vector<Wait>& waits,
                      std::int64_t position);

/// Refuses `waits` for workload `id` if they lead back to it.
Result<> check_no_cycle(std::int64_t id, const std::vector<Wait>& waits,
                        const std::function<Result<std::vector<Wait>>(std::int64_t)>& waits_of);

/// "workload 41 to complete"
std::string describe(const Wait& wait);

/// "It waited for workload 41 to complete, which it did not"
std::string describe_loss(const Wait& wait);

}  // namespace drover::control
