// The first process of a side container or an init container of the workload's own.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "os/process_tree.h"
#include "os/signals.h"
#include "runner/child.h"
#include "runner/containers/inside_program.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/parts.h"

namespace drover::runner::kubernetes {
namespace {

/// Waits for the next signals. True if one was a stop, which all processes have then been told.
bool await_signals(os::Signals& signals) {
  pollfd watched{signals.fd(), POLLIN, 0};
  ::poll(&watched, 1, -1);
  bool is_stop = false;
  while (const auto number = signals.take()) is_stop = is_stop || number != SIGCHLD;
  if (!is_stop) return false;
  // Parents first, so that a shell cannot see its child die and go on to its next command.
  const std::vector<pid_t> pids = os::descendants_of(::getpid());
  for (const int number : {SIGTERM, SIGCONT}) {
    for (const pid_t pid : pids) ::kill(pid, number);
  }
  return true;
}

}  // namespace

int run_side(const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.end() - dashes < 2) return give_up({.message = "the container was given no command"});
  const auto has = [&](std::string_view flag) {
    return std::find(words.begin(), dashes, flag) != dashes;
  };
  const containers::Program program =
      has("--text") ? containers::Program{.text = dashes[1]}
                    : containers::Program{.arguments = {dashes + 1, words.end()}};
  auto arguments = containers::arguments_for(program);
  if (!arguments) return give_up(arguments.error(), 127);

  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  os::Signals signals{SIGCHLD, SIGTERM, SIGINT, SIGQUIT};
  const pid_t command = ::fork();
  if (command < 0) return give_up(fail_errno("cannot start a process").value());
  if (command == 0) {
    const ExecFailure failure =
        exec_program(std::move(*arguments), containers::image_environment());
    ::_exit(give_up({.message = failure.message}, failure.exit_code));
  }
  std::optional<int> exit_code;
  for (bool is_stopping = false;;) {
    is_stopping = await_signals(signals) || is_stopping;
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      if (child == command) exit_code = os::exit_code_of(status);
    }
    if (!exit_code) continue;
    // In a stop, the others have the rest of the grace period.
    const bool stays = is_stopping ? child == 0 : exit_code == 0 && has("--stay");
    if (!stays) return *exit_code;
  }
}

}  // namespace drover::runner::kubernetes
