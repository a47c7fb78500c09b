#include "scheduler/queues.h"

#include <algorithm>
#include <utility>

namespace drover::scheduler {
namespace {

bool look_at_clock(Queue& queue, TimePoint now) {
  const std::pair before{queue.is_open, queue.changes_at};
  queue.is_open = queue.hours.is_open(now);
  queue.changes_at = queue.hours.next_change(now).value_or(never);
  return before != std::pair{queue.is_open, queue.changes_at};
}

}  // namespace

void Queues::configure(const std::vector<QueueConfig>& configured, TimePoint now) {
  for (Queue& queue : queues_) queue = {.name = queue.name};
  for (const QueueConfig& config : configured) {
    Queue& queue = queues_[find(config.name)];
    queue.runs_per_user = config.max_jobs_per_user;
    queue.gpus_per_user = config.max_gpus_per_user;
    queue.hours = OpeningHours::of(config).value_or(OpeningHours());  // It has been checked.
    queue.requeues = config.at_window_end == WindowEnd::requeue;
    look_at_clock(queue, now);
  }
  followed_at_ = now;
}

std::size_t Queues::find(const std::string& name) {
  const auto number =
      static_cast<std::size_t>(std::ranges::find(queues_, name, &Queue::name) - queues_.begin());
  if (number == queues_.size()) queues_.push_back({.name = name});
  return number;
}

bool Queues::follow(TimePoint now) {
  const bool was_set_back = now < std::exchange(followed_at_, now);
  bool has_changed = false;
  for (Queue& queue : queues_) {
    if (was_set_back || now >= queue.changes_at) has_changed |= look_at_clock(queue, now);
  }
  return has_changed;
}

TimePoint Queues::next_change() const {
  TimePoint first = never;
  for (const Queue& queue : queues_) first = std::min(first, queue.changes_at);
  return first;
}

}  // namespace drover::scheduler
