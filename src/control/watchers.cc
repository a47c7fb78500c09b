#include "control/watchers.h"

namespace drover::control {

Watchers::Watch::Watch(Watchers& watchers, Target target)
    : watchers_(watchers), position_(target.position) {
  const std::scoped_lock lock(watchers_.mutex_);
  entry_ = watchers_.watches_.emplace(target.workload, this);
}

Watchers::Watch::~Watch() {
  const std::scoped_lock lock(watchers_.mutex_);
  watchers_.watches_.erase(entry_);
}

bool Watchers::Watch::wait(Duration patience) {
  std::unique_lock lock(watchers_.mutex_);
  changed_.wait_for(lock, patience, [&] { return has_changed_; });
  return std::exchange(has_changed_, false);
}

void Watchers::notify(const std::vector<store::EventRow>& events) {
  const std::scoped_lock lock(mutex_);
  for (const store::EventRow& event : events) {
    const auto [first, last] = watches_.equal_range(event.workload);
    for (auto entry = first; entry != last; ++entry) {
      Watch& watch = *entry->second;
      if (event.position != store::EventRow::whole_workload && event.position != watch.position_)
        continue;
      watch.has_changed_ = true;
      watch.changed_.notify_one();
    }
  }
}

}  // namespace drover::control
