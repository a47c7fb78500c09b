#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/file.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "runner/containers/inside_entry.h"
#include "runner/ports/ssh_plan.h"

namespace drover::runner::ports {
namespace {

using containers::EnteredCommand;

/// False if there was nothing to read.
bool show_output(Fd& terminal) {
  std::array<char, 32U << 10U> buffer;
  const auto bytes = terminal ? os::read_some(terminal.get(), buffer) : std::nullopt;
  if (!bytes) return false;
  if (bytes->empty() || !os::write_all(STDOUT_FILENO, *bytes)) terminal.reset();
  return true;
}

/// Joins the session's terminal to the container's, until the command or the session ends.
void relay_terminal(EnteredCommand& command, os::Signals& resizes) {
  Fd terminal = command.take_terminal();
  os::set_nonblocking(terminal.get());
  const os::RawMode raw_mode;
  std::string typed;
  for (std::array<char, 4096> buffer;;) {
    std::array watched{
        pollfd{command.fd(), POLLIN, 0}, pollfd{resizes.fd(), POLLIN, 0},
        pollfd{typed.empty() ? STDIN_FILENO : -1, POLLIN, 0},
        pollfd{terminal.get(), static_cast<short>(typed.empty() ? POLLIN : POLLIN | POLLOUT), 0}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) break;
    if (resizes.take()) os::resize_terminal(terminal.get(), os::terminal_size());
    if (watched[2].revents != 0) {
      typed = os::read_some(STDIN_FILENO, buffer).value_or("");
      if (typed.empty()) return command.hang_up();
    }
    if (!typed.empty()) {
      const auto written = ::write(terminal.get(), typed.data(), typed.size());
      if (written >= 0) typed.erase(0, static_cast<std::size_t>(written));
      if (written < 0 && errno != EAGAIN) typed.clear();
    }
    show_output(terminal);
  }
  while (show_output(terminal)) {
  }
}

}  // namespace

Result<int> run_in_container(const SshPlan& plan, containers::Program program) {
  os::Signals resizes{SIGWINCH};
  program.terminal = ::isatty(STDIN_FILENO) == 1;
  program.size = os::terminal_size();
  std::vector<Fd> streams(program.terminal ? 0 : 3);
  for (int fd = 0; Fd & stream : streams) stream.reset(::fcntl(fd++, F_DUPFD_CLOEXEC, 0));
  EnteredCommand command =
      TRY(EnteredCommand::start(plan.private_dir, plan.container, program, std::move(streams)));
  if (program.terminal) relay_terminal(command, resizes);
  for (;;) {
    pollfd watched{command.fd(), POLLIN, 0};
    ::poll(&watched, 1, -1);
    const auto ending = command.end();
    if (!ending) continue;
    if (ending->message.empty()) return ending->exit_code;
    return fail(ErrorCode::Unavailable, ending->message);
  }
}

}  // namespace drover::runner::ports
