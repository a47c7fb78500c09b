#pragma once

#include <map>
#include <set>

#include "model/habit.h"
#include "scheduler/meter.h"

namespace drover::scheduler {

/// One person in one project.
struct User {
  std::string name;
  std::string project;
  Meter recent;
  std::vector<RunTime> run_times;  ///< The latest is last.
  TimePoint remembered_at;         ///< Use up to then was counted before a restart.

  void learn(RunTime run_time);

  /// How long a run that has already lasted `elapsed` will have lasted in all, going by earlier
  /// runs with the same time limit, or else by that limit. Nothing if neither tells.
  [[nodiscard]] std::optional<Duration> expected_length(std::optional<Duration> limit,
                                                        Duration elapsed = {}) const;
};

class Users {
 public:
  std::size_t find(const std::string& project, const std::string& name);

  User& operator[](std::size_t user) { return users_[user]; }
  const User& operator[](std::size_t user) const { return users_[user]; }

  void remember(const Habit& habit);
  void note_change(std::size_t user) { changed_.insert(user); }

  /// Of those whose change was noted since the last call.
  std::vector<Habit> take_changed_habits(const Fading& fading);

 private:
  std::vector<User> users_;
  std::map<std::pair<std::string, std::string>, std::size_t> numbers_;
  std::set<std::size_t> changed_;
};

}  // namespace drover::scheduler
