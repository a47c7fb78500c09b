#include "runner/recipients.h"

#include <unistd.h>

#include "base/exec_stream.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/sampling/gpu_reader.h"

namespace drover::runner {

std::vector<pid_t> find_recipients(protocol::Recipients kind, pid_t command) {
  using protocol::Recipients;
  std::vector<pid_t> found;
  for (const pid_t pid : os::descendants_of(::getpid())) {
    if (sampling::is_gpu_reader(pid)) continue;
    const std::string name = os::name_of_process(pid);
    if (name == exec_stream::step_process_name) {
      if (kind != Recipients::Steps) continue;
      const std::vector<pid_t> tasks = os::descendants_of(pid);
      found.insert(found.end(), tasks.begin(), tasks.end());
    } else if (name != copier_name && name != exec_name && name != idler_name &&
               (kind == Recipients::All || (kind == Recipients::Command && pid == command))) {
      found.push_back(pid);
    }
  }
  return found;
}

std::set<pid_t> find_processes_named(std::string_view name) {
  std::set<pid_t> found;
  for (const pid_t pid : os::descendants_of(::getpid())) {
    if (os::name_of_process(pid) == name) found.insert(pid);
  }
  return found;
}

void signal_steps(std::vector<std::string> command, int number) {
  if (::fork() != 0) return;
  command.push_back(formatted("--signal={}", number));
  become_program(std::move(command));
}

}  // namespace drover::runner
