#include "slurm_commands/steps/task_states.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace drover::slurm_commands::steps {

void TaskStates::note(const Ending& ending) {
  for (const int rank : ending.ranks) {
    if (rank >= 0 && rank < std::ssize(statuses_)) {
      statuses_[static_cast<std::size_t>(rank)] = ending.wait_status;
    }
  }
}

std::vector<int> TaskStates::running_among(const std::vector<int>& ranks) const {
  std::vector<int> running = ranks;
  std::erase_if(running,
                [&](int rank) { return statuses_[static_cast<std::size_t>(rank)].has_value(); });
  return running;
}

int TaskStates::worst() const {
  const auto weight = [](int status) { return std::pair(WIFSIGNALED(status), status); };
  int found = 0;
  for (const std::optional<int>& status : statuses_) {
    found = std::ranges::max(found, status.value_or(0), {}, weight);
  }
  return found;
}

std::vector<std::string> TaskStates::summary() const {
  std::map<std::string, std::vector<int>, std::greater<>> by_state;
  for (std::size_t rank = 0; rank < statuses_.size(); ++rank) {
    const std::optional<int>& status = statuses_[rank];
    by_state[!status        ? "running"
             : *status == 0 ? "exited"
                            : "exited abnormally"]
        .push_back(static_cast<int>(rank));
  }
  std::vector<std::string> lines;
  lines.reserve(by_state.size());
  for (const auto& [state, ranks] : by_state) {
    lines.push_back(formatted("{}: {}", name_tasks(ranks), state));
  }
  return lines;
}

std::string name_tasks(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(last == first ? std::to_string(ranks[first])
                                   : formatted("{}-{}", ranks[first], ranks[last]));
  }
  return formatted("{} {}", ranks.size() == 1 ? "task" : "tasks", join(ranges, ","));
}

std::string describe_ending(int wait_status) {
  if (!WIFSIGNALED(wait_status)) {
    return formatted("Exited with exit code {}", WEXITSTATUS(wait_status));
  }
  return formatted("{}{}", ::strsignal(WTERMSIG(wait_status)),
                   WCOREDUMP(wait_status) ? " (core dumped)" : "");
}

}  // namespace drover::slurm_commands::steps
