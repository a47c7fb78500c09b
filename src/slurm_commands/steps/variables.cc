#include "slurm_commands/steps/variables.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "model/home.h"
#include "model/host_list.h"
#include "os/process_tree.h"

namespace drover::slurm_commands::steps {

std::string text_of(const Environment& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

std::optional<std::int64_t> number_of(const Environment& variables, const std::string& name) {
  return parse_integer(text_of(variables, name));
}

Result<std::vector<JobNode>> nodes_of_job(const Environment& variables) {
  const auto names = TRY(expand_host_list(text_of(variables, "SLURM_JOB_NODELIST")));
  const auto cpus = TRY(expand_counts(text_of(variables, "SLURM_JOB_CPUS_PER_NODE")));
  const auto tasks = TRY(expand_counts(text_of(variables, "SLURM_TASKS_PER_NODE")));
  const auto gpus = TRY(expand_counts(text_of(variables, "DROVER_JOB_GPUS_PER_NODE")));
  const auto usual_gpus = TRY(expand_counts(text_of(variables, "DROVER_JOB_GPUS_PER_STEP")));
  if (names.empty() || cpus.size() != names.size() || gpus.size() != names.size() ||
      tasks.size() != names.size() || usual_gpus.size() != names.size()) {
    return fail(ErrorCode::Invalid, "the job's variables do not agree on its nodes");
  }
  std::vector<JobNode> nodes;
  nodes.reserve(names.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    nodes.push_back({names[at], static_cast<int>(cpus[at]), static_cast<int>(gpus[at]),
                     static_cast<int>(tasks[at]), static_cast<int>(usual_gpus[at])});
  }
  return nodes;
}

void adopt_variables(const Environment& job, Environment& variables) {
  if (variables.contains("SLURM_JOB_ID")) {
    std::erase_if(variables, [](const auto& variable) {
      const std::string& name = variable.first;
      return name.starts_with("SLURM_") && name != "SLURM_MPI_TYPE" && name != "SLURM_CONF";
    });
  }
  for (const auto& [name, value] : job) {
    if (name != "DROVER_HOME") variables[name] = value;
  }
}

void add_commands_to_path(const std::string& home, Environment& variables) {
  const auto path = variables.find("PATH");
  const std::string commands = Home(home).commands();
  if (path == variables.end() || std::ranges::count(split(path->second, ':'), commands) > 0) return;
  path->second.insert(0, commands + ':');
}

std::string with_commas(const std::vector<int>& numbers) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const int number : numbers) texts.push_back(std::to_string(number));
  return join(texts, ",");
}

int execute(std::vector<std::string> arguments, const Environment& variables) {
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(formatted("{}={}", name, value));
  const auto argument_pointers = os::pointers_to(arguments);
  auto entry_pointers = os::pointers_to(entries);
  char** const own = environ;
  if (variables.contains("PATH")) environ = entry_pointers.data();
  ::execvpe(argument_pointers[0], argument_pointers.data(), entry_pointers.data());
  environ = own;
  return errno;
}

}  // namespace drover::slurm_commands::steps
