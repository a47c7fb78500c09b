#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::runner {

/// Those of this process's descendants that a user's signal is for.
std::vector<pid_t> find_recipients(protocol::Recipients kind, pid_t command);

/// Those of the pod that ps shows under that name.
std::set<pid_t> find_processes_named(std::string_view name);

/// Starts a launch's `steps_command` as a child, and does not wait for it.
void signal_steps(std::vector<std::string> command, int number);

}  // namespace drover::runner
