// How a LiveWorkload's runs follow its dependencies.

#include "control/dependencies.h"
#include "control/live_workload.h"

namespace drover::control {

bool LiveWorkload::is_held_back() const {
  return !record_.waits.empty() && ready_.empty() && backing_off_.empty();
}

void LiveWorkload::set_waits(std::vector<Wait> waits) {
  record_.waits = std::move(waits);
  has_changed_ = true;
  ready_.clear();
  for (const auto& [position, run] : runs_) index(run);
}

bool LiveWorkload::follow(WaitReview review, Step step) {
  const bool has_new_waits = review.waits != record_.waits;
  if (review.waits.size() != record_.waits.size()) {
    set_waits(std::move(review.waits));
  } else if (has_new_waits) {
    record_.waits = std::move(review.waits);
    has_changed_ = true;
  }
  // Each gets a row, so the runs that stay untouched are all alike.
  for (const std::int64_t position : review.met_runs) {
    for (const Run* run : runs_at(position)) index(*run);
  }

  const std::int64_t pending_before = record_.runs.pending;
  const auto give_up = [&](std::int64_t position, const Wait& wait) {
    const auto run = runs_.find(position);
    if (run != runs_.end() && (run->second.phase != Phase::Pending || run->second.is_handed_over()))
      return;
    stop(position, Reason::DependencyNeverSatisfied, describe_loss(wait), step);
  };
  for (const auto& [position, wait] : review.lost_runs) give_up(position, wait);
  if (const Wait* lost = lost_wait(record_, record_.waits, any_untouched)) {
    for (const auto& [position, run] : runs_) {
      if (const Wait* own = lost_wait(record_, record_.waits, position)) give_up(position, *own);
    }
    if (!record_.untouched.stopped) set_untouched(Reason::DependencyNeverSatisfied);
    stop_message_ = describe_loss(*lost);
  }
  return has_new_waits || record_.runs.pending != pending_before;
}

}  // namespace drover::control
