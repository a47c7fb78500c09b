#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drover::os {

/// False for a zombie too.
bool is_running(pid_t pid);

/// As ps shows it; empty if it has gone.
std::string name_of_process(pid_t pid);

struct ProcessTimes {
  pid_t parent = 0;
  std::chrono::milliseconds cpu{};  ///< Its own, and that of the children which it has waited for.
};

/// Nothing if it has gone.
std::optional<ProcessTimes> times_of_process(pid_t pid);

/// Every process that we may see.
std::vector<pid_t> all_processes();

/// Whether it began with this "NAME=value" in its environment, as far as we may look.
bool has_variable(pid_t pid, std::string_view variable);

/// Every process below `root` at this moment.
std::vector<pid_t> descendants_of(pid_t root);

std::vector<pid_t> processes_with_variable(std::string_view variable);

/// The numbers in a list such as cgroup.procs.
std::vector<pid_t> parse_pids(std::string_view list);

/// A status from wait() as a shell reports it: 128 + N for signal N.
int exit_code_of(int wait_status);

/// As execve takes them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

/// Gives a child the signal state of a fresh process: none ignored, none blocked.
void reset_signals();

}  // namespace drover::os
