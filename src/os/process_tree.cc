#include "os/process_tree.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/text.h"
#include "os/file.h"

namespace drover::os {
namespace {

std::vector<pid_t> numbered_entries(const std::string& directory) {
  return parse_pids(join(list_directory(directory).value_or(std::vector<std::string>{}), " "));
}

std::vector<pid_t> listed_children(pid_t pid) {
  std::string list;
  for (const pid_t thread : numbered_entries(formatted("/proc/{}/task", pid))) {
    list += read_file(formatted("/proc/{}/task/{}/children", pid, thread)).value_or("");
  }
  return parse_pids(list);
}

/// " state parent ...", from the line whose name before it may hold anything. Empty if it has gone.
std::string status_after_name(pid_t pid) {
  const std::string line = read_file(formatted("/proc/{}/stat", pid)).value_or("");
  return line.substr(line.rfind(')') + 1);
}

std::map<pid_t, std::vector<pid_t>> children_by_scanning() {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t pid : all_processes()) {
    if (const auto times = times_of_process(pid)) children[times->parent].push_back(pid);
  }
  return children;
}

}  // namespace

bool is_running(pid_t pid) {
  const std::string status = status_after_name(pid);
  return !status.empty() && !status.starts_with(" Z");
}

std::string name_of_process(pid_t pid) {
  return std::string(trim(read_file(formatted("/proc/{}/comm", pid)).value_or("")));
}

std::optional<ProcessTimes> times_of_process(pid_t pid) {
  constexpr std::size_t first_time = 12;
  const std::string status = status_after_name(pid);
  const auto fields = split(status, ' ');
  if (fields.size() < first_time + 4) return std::nullopt;
  std::int64_t ticks = 0;
  for (std::size_t i = first_time; i < first_time + 4; ++i) {
    ticks += parse_integer(fields[i]).value_or(0);
  }
  return ProcessTimes{static_cast<pid_t>(parse_integer(fields[2]).value_or(0)),
                      std::chrono::milliseconds(ticks * 1000 / ::sysconf(_SC_CLK_TCK))};
}

std::vector<pid_t> all_processes() {
  return numbered_entries("/proc");
}

bool has_variable(pid_t pid, std::string_view variable) {
  const std::string environment = read_file(formatted("/proc/{}/environ", pid)).value_or("");
  return std::ranges::count(split(environment, '\0'), variable) > 0;
}

std::vector<pid_t> descendants_of(pid_t root) {
  const bool kernel_lists_them = exists("/proc/thread-self/children");
  std::map<pid_t, std::vector<pid_t>> scanned;
  if (!kernel_lists_them) scanned = children_by_scanning();
  std::vector<pid_t> found{root};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto children =
        kernel_lists_them ? listed_children(found[i]) : std::exchange(scanned[found[i]], {});
    found.insert(found.end(), children.begin(), children.end());
  }
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> processes_with_variable(std::string_view variable) {
  std::vector<pid_t> found = all_processes();
  std::erase_if(found, [&](pid_t pid) { return !has_variable(pid, variable); });
  return found;
}

std::vector<pid_t> parse_pids(std::string_view list) {
  std::vector<pid_t> pids;
  for (const auto line : split(list, '\n')) {
    for (const auto word : split(line, ' ')) {
      if (const auto pid = parse_integer(word); pid > 0) pids.push_back(static_cast<pid_t>(*pid));
    }
  }
  return pids;
}

int exit_code_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void reset_signals() {
  for (int number = 1; number < SIGRTMIN; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace drover::os
