#include "runner/exec_command.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "os/terminal.h"
#include "runner/child.h"
#include "runner/containers/inside_entry.h"
#include "runner/containers/inside_program.h"
#include "runner/kubernetes/container.h"
#include "runner/ports/services.h"
#include "runner/session_environment.h"
#include "runner/session_leader.h"
#include "runner/tool.h"

namespace drover::runner {
namespace {

using exec_stream::ExecEnd;
using exec_stream::ExecStart;

/// Gives the command the outer ends, and returns the inner ones.
Result<std::vector<Fd>> open_pipes(ExecCommand& command) {
  os::Pipe input = TRY(os::make_pipe());
  os::Pipe output = TRY(os::make_pipe());
  os::Pipe errors = TRY(os::make_pipe());
  command.input = std::move(input.write);
  command.output = std::move(output.read);
  command.errors = std::move(errors.read);
  std::vector<Fd> inner(3);
  inner[0] = std::move(input.read);
  inner[1] = std::move(output.write);
  inner[2] = std::move(errors.write);
  return inner;
}

void give_terminal(ExecCommand& command, Fd outer) {
  command.output.reset(::fcntl(outer.get(), F_DUPFD_CLOEXEC, 0));
  command.input = std::move(outer);
}

class HostCommand : public ExecCommand {
 public:
  Result<> start(ExecStart request, const protocol::Launch& launch) {
    LeaderCall call{std::move(request.command), launch.environment};
    if (call.arguments.empty() && kubernetes::is_on_kubernetes(launch)) {
      call.arguments = TRY(containers::arguments_for({}));
    }
    if (call.arguments.empty()) call.arguments = {usable_shell(launch.shell)};
    if (!request.term.empty()) set_variable(call.environment, "TERM", request.term);
    keep_no_history(call.environment);
    offer_command(call.environment, launch.arguments, launch.redirections.input);
    if (request.terminal) {
      os::PseudoTerminal terminal = TRY(os::open_pseudo_terminal());
      os::resize_terminal(terminal.outer.get(), request.size);
      give_terminal(*this, std::move(terminal.outer));
      call.streams.push_back(std::move(terminal.inner));
    } else {
      call.streams = TRY(open_pipes(*this));
    }
    leader_ = TRY(start_leader(std::move(call)));
    return {};
  }

  [[nodiscard]] int fd() const override { return -1; }
  void hang_up() const override { ::kill(leader_.pid, SIGHUP); }

  std::optional<ExecEnd> end() override {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != leader_.pid) continue;
      kill_descendants();
      return ExecEnd{os::exit_code_of(status), leader_.failure};
    }
    return std::nullopt;
  }

 private:
  Leader leader_;
};

class ContainerCommand : public ExecCommand {
 public:
  Result<> start(ExecStart request, const protocol::Launch& launch) {
    const std::string name = TRY(choose_container(request.container, launch));
    containers::Program program{.arguments = std::move(request.command),
                                .terminal = request.terminal,
                                .size = request.size};
    if (!request.term.empty()) program.environment = {"TERM=" + request.term};
    std::vector<Fd> streams;
    if (!program.terminal) streams = TRY(open_pipes(*this));
    entered_ = TRY(containers::EnteredCommand::start(launch.setup->private_dir, name, program,
                                                     std::move(streams)));
    if (program.terminal) give_terminal(*this, entered_.take_terminal());
    return {};
  }

  [[nodiscard]] int fd() const override { return entered_.fd(); }
  void hang_up() const override { entered_.hang_up(); }
  std::optional<ExecEnd> end() override { return entered_.end(); }

 private:
  containers::EnteredCommand entered_;
};

}  // namespace

Result<std::string> choose_container(const std::string& name, const protocol::Launch& launch) {
  if (!launch.has_containers()) {
    return fail(ErrorCode::NotFound,
                formatted("there is no container {}: the pod runs on the host", quote(name)));
  }
  std::vector<std::string> names;
  names.reserve(launch.setup->containers.list.size());
  for (const protocol::Container& container : launch.setup->containers.list) {
    if (name.empty() || name == container.name) return container.name;
    names.push_back(container.name);
  }
  return fail(ErrorCode::NotFound,
              formatted("the pod has no container {}; it has {}", quote(name), join(names, ", ")));
}

Result<std::unique_ptr<ExecCommand>> start_exec_command(ExecStart request,
                                                        const protocol::Launch& launch) {
  if (request.service == exec_stream::Service::ssh) {
    request.command = TRY(ports::ssh_server_command(request, launch));
    request.terminal = false;
  } else if (launch.has_containers() || !request.container.empty()) {
    auto command = std::make_unique<ContainerCommand>();
    TRY(command->start(std::move(request), launch));
    return command;
  }
  auto command = std::make_unique<HostCommand>();
  TRY(command->start(std::move(request), launch));
  return command;
}

}  // namespace drover::runner
