#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace drover::runner {

struct LeaderCall {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<Fd> streams;   ///< The standard three, or the inner end of its terminal.
  std::string pid_variable;  ///< If any, it is set to the command's pid.
};

struct Leader {
  pid_t pid = 0;
  std::string failure;  ///< Why it could not become the command. It then exits as a shell would.
};

/// Starts a command as a child that leads a session of its own.
Result<Leader> start_leader(LeaderCall call);

}  // namespace drover::runner
