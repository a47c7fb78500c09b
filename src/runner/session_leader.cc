#include "runner/session_leader.h"

#include <sys/ioctl.h>

#include <array>

#include "os/file.h"
#include "runner/child.h"
#include "runner/tool.h"

namespace drover::runner {

Result<Leader> start_leader(LeaderCall call) {
  os::Pipe status = TRY(os::make_pipe());
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::setsid();
    const bool is_terminal = call.streams.size() == 1;
    for (const int fd : {0, 1, 2}) ::dup2(call.streams.at(is_terminal ? 0 : fd).get(), fd);
    if (is_terminal) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (!call.pid_variable.empty()) {
      set_variable(call.environment, call.pid_variable, std::to_string(::getpid()));
    }
    const ExecFailure failure =
        exec_program(std::move(call.arguments), std::move(call.environment));
    (void)os::write_all(status.write.get(), failure.message);
    ::_exit(failure.exit_code);
  }
  status.write.reset();
  std::array<char, 4096> buffer;
  return Leader{child, std::string(os::read_some(status.read.get(), buffer).value_or(""))};
}

}  // namespace drover::runner
