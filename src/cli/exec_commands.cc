#include "cli/commands.h"
#include "cli/remote_command.h"
#include "client/client.h"

namespace drover::cli {
namespace {

Result<int> run_inside(const Invocation& invocation, bool terminal) {
  auto client = TRY(client::Client::connect());
  const auto channel = TRY(client.open_exec(invocation.operands[0], invocation.value("--pod")));
  return run_remote_command(*channel, {.command = invocation.argument_vector,
                                       .terminal = terminal,
                                       .container = invocation.value("--container")});
}

Result<int> exec(Invocation& invocation) {
  if (invocation.argument_vector.empty()) {
    return invocation.misuse("there is nothing to run",
                             "write: drover exec W -- COMMAND..., or drover shell W");
  }
  return run_inside(invocation, invocation.is_on("--tty"));
}

Result<int> shell(Invocation& invocation) {
  return run_inside(invocation, ::isatty(STDIN_FILENO) == 1);
}

}  // namespace

std::vector<Command> exec_commands() {
  const Flag pod{"--pod", "POD", "That pod, by name or rank, rather than the first"};
  const Flag container{"--container", "NAME", "That container, rather than the main one", 'c'};
  return {
      {.name = "exec",
       .usage = "W [flags] -- COMMAND...",
       .summary = "Run a command inside a running workload",
       .details = "It has the pod's user, environment and limits, and your standard streams. Exits "
                  "with its status.",
       .examples = {"drover exec 12 -- nvidia-smi", "drover exec 12 -t -- top"},
       .flags = {{"--tty", "", "Give it a terminal", 't'},
                 {"--stdin", "", "Pass on standard input, which is always done", 'i'},
                 pod,
                 container},
       .least_operands = 1,
       .most_operands = 1,
       .takes_argument_vector = true,
       .run = exec},
      {.name = "shell",
       .usage = "W [flags]",
       .summary = "Open a shell inside a running workload",
       .details = "It keeps no history, and what it starts ends with it. In it, "
                  "`eval \"$DROVER_COMMAND\"` runs the pod's command again.",
       .examples = {"drover shell 12", "drover shell 12 --pod 1", "drover shell 12 --container db"},
       .flags = {pod, container},
       .least_operands = 1,
       .most_operands = 1,
       .run = shell},
  };
}

}  // namespace drover::cli
