#include "scheduler/users.h"

#include <utility>

namespace drover::scheduler {
namespace {

constexpr std::size_t run_times_kept = 8;

}  // namespace

void User::learn(RunTime run_time) {
  if (run_times.size() >= run_times_kept) run_times.erase(run_times.begin());
  run_times.push_back(run_time);
}

std::optional<Duration> User::expected_length(std::optional<Duration> limit,
                                              Duration elapsed) const {
  Duration sum{};
  int count = 0;
  for (const RunTime& earlier : run_times) {
    if (earlier.limit != limit || earlier.length < elapsed) continue;
    sum += earlier.length;
    ++count;
  }
  if (count == 0) return limit;
  return std::min(sum / count, limit.value_or(Duration::max()));
}

std::size_t Users::find(const std::string& project, const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace({project, name}, users_.size());
  if (is_new) users_.push_back({name, project});
  return entry->second;
}

void Users::remember(const Habit& habit) {
  User& user = users_[find(habit.project, habit.user)];
  user.recent = {habit.recent_use, habit.at};
  user.run_times = habit.run_times;
  user.remembered_at = habit.at;
}

std::vector<Habit> Users::take_changed_habits(const Fading& fading) {
  std::vector<Habit> habits;
  for (const std::size_t number : std::exchange(changed_, {})) {
    const User& user = users_[number];
    habits.push_back(
        {user.project, user.name, user.recent.read(fading), fading.now, user.run_times});
  }
  return habits;
}

}  // namespace drover::scheduler
