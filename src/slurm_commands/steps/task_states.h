#pragma once

#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// How a step's tasks have ended so far, and Slurm's words for it.
class TaskStates {
 public:
  explicit TaskStates(std::size_t count) : statuses_(count) {}

  void note(const Ending& ending);
  [[nodiscard]] std::vector<int> running_among(const std::vector<int>& ranks) const;

  /// The wait status that counts: any signal before any exit code, and else the highest.
  [[nodiscard]] int worst() const;

  /// "tasks 0,2-3: running", and so on.
  [[nodiscard]] std::vector<std::string> summary() const;

 private:
  std::vector<std::optional<int>> statuses_;
};

/// "task 1", or "tasks 0,2-3".
std::string name_tasks(std::vector<int> ranks);

/// "Exited with exit code 3", or "Killed".
std::string describe_ending(int wait_status);

}  // namespace drover::slurm_commands::steps
