#include "runner/exec_session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "runner/child.h"

namespace drover::runner {
namespace {

/// How much may wait for a slow reader, in each direction, before its writer has to wait too.
constexpr std::size_t most_waiting = 256U << 10U;

/// An account that may not sign in can still have a shell in its own pod.
std::string usable_shell(const std::string& own) {
  if (!own.ends_with("nologin") && !own.ends_with("false") && os::exists(own)) return own;
  return os::exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

class Session {
 public:
  Session(os::Channel& client, const protocol::Launch& launch) : client_(client), launch_(launch) {}

  /// The command's exit code.
  Result<int> run() {
    TRY(start(TRY(await_start())));
    while (!exit_code_) TRY(step());
    kill_descendants();
    while (forward(output_, exec_stream::output) || forward(errors_, exec_stream::error_output)) {
    }
    return *exit_code_;
  }

 private:
  Result<exec_stream::ExecStart> await_start() {
    for (;;) {
      if (const auto frame = client_.next()) {
        if (frame->channel != exec_stream::start) break;
        return from_value<exec_stream::ExecStart>(TRY(parse_json(frame->payload)),
                                                  UnknownKeys::ignore);
      }
      std::array watched{pollfd{client_.fd(), POLLIN, 0}, pollfd{signals_.fd(), POLLIN, 0}};
      ::poll(watched.data(), watched.size(), -1);
      if (signals_.take() || !client_.receive()) break;
    }
    return fail(ErrorCode::Invalid, "the first message must be on channel 5, and give the command");
  }

  Result<> start(exec_stream::ExecStart request) {
    std::vector<std::string> environment = launch_.environment;
    if (!request.term.empty()) {
      std::erase_if(environment,
                    [](const std::string& entry) { return entry.starts_with("TERM="); });
      environment.push_back("TERM=" + request.term);
    }
    if (request.command.empty()) request.command = {usable_shell(launch_.shell)};
    is_terminal_ = request.terminal;
    const std::array<Fd, 3> streams = TRY(is_terminal_ ? open_terminal() : open_pipes());
    resize(request.size);

    command_ = ::fork();
    if (command_ < 0) return fail_errno("cannot start a process");
    if (command_ == 0) {
      ::setsid();
      for (const int fd : {0, 1, 2}) ::dup2(streams.at(is_terminal_ ? 0 : fd).get(), fd);
      if (is_terminal_) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
      const ExecFailure failure = exec_program(std::move(request.command), std::move(environment));
      (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", failure.message));
      ::_exit(failure.exit_code);
    }
    for (const Fd* end : {&input_, &output_, &errors_}) {
      if (*end) os::set_nonblocking(end->get());
    }
    return {};
  }

  Result<std::array<Fd, 3>> open_pipes() {
    os::Pipe input = TRY(os::make_pipe());
    os::Pipe output = TRY(os::make_pipe());
    os::Pipe errors = TRY(os::make_pipe());
    input_ = std::move(input.write);
    output_ = std::move(output.read);
    errors_ = std::move(errors.read);
    return std::array{std::move(input.read), std::move(output.write), std::move(errors.write)};
  }

  Result<std::array<Fd, 3>> open_terminal() {
    os::PseudoTerminal terminal = TRY(os::open_pseudo_terminal());
    input_ = std::move(terminal.outer);
    output_.reset(::fcntl(input_.get(), F_DUPFD_CLOEXEC, 0));
    return std::array<Fd, 3>{std::move(terminal.inner)};
  }

  void resize(const exec_stream::TerminalSize& size) const {
    if (is_terminal_ && output_) os::resize_terminal(output_.get(), size);
  }

  Result<> step() {
    take_frames();
    write_input();
    const bool takes_input = waiting_input_.size() < most_waiting;
    const bool takes_output = client_.unsent() < most_waiting;
    const int for_client =
        POLLRDHUP | (takes_input ? POLLIN : 0) | (client_.unsent() > 0 ? POLLOUT : 0);
    std::array watched{pollfd{client_.fd(), static_cast<short>(for_client), 0},
                       pollfd{signals_.fd(), POLLIN, 0},
                       pollfd{waiting_input_.empty() ? -1 : input_.get(), POLLOUT, 0},
                       pollfd{takes_output ? output_.get() : -1, POLLIN, 0},
                       pollfd{takes_output ? errors_.get() : -1, POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);

    client_.flush();
    if ((watched[0].revents & (POLLRDHUP | POLLHUP)) != 0 || (takes_input && !client_.receive())) {
      return fail(ErrorCode::Unavailable, "the client has gone");
    }
    if (takes_output) {
      forward(output_, exec_stream::output);
      forward(errors_, exec_stream::error_output);
    }
    take_signals();
    return {};
  }

  void take_frames() {
    while (const auto frame = client_.next()) {
      if (frame->channel == exec_stream::resize) {
        if (const auto size = from_own_json<exec_stream::TerminalSize>(frame->payload))
          resize(*size);
      } else if (frame->channel == exec_stream::input && !frame->payload.empty()) {
        waiting_input_ += frame->payload;
      } else if (frame->channel == exec_stream::input && is_terminal_) {
        waiting_input_ += '\x04';  // Ctrl-D
      } else if (frame->channel == exec_stream::input) {
        input_ended_ = true;
      }
    }
  }

  void write_input() {
    if (!waiting_input_.empty()) {
      const auto written = ::write(input_.get(), waiting_input_.data(), waiting_input_.size());
      if (written >= 0) waiting_input_.erase(0, static_cast<std::size_t>(written));
      if (written < 0 && errno != EAGAIN) waiting_input_.clear();
    }
    if (input_ended_ && waiting_input_.empty()) input_.reset();
  }

  /// False if there was nothing to read.
  bool forward(Fd& source, char channel) {
    std::array<char, 32U << 10U> buffer;
    const auto bytes = source ? os::read_some(source.get(), buffer) : std::nullopt;
    if (!bytes) return false;
    if (bytes->empty()) {
      source.reset();
    } else {
      client_.send(channel, *bytes);
    }
    return true;
  }

  void take_signals() {
    while (const auto number = signals_.take()) {
      // The pod is being stopped, and an interactive shell ignores TERM.
      if (number == SIGTERM) ::kill(command_, SIGHUP);
      int status = 0;
      for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == command_) exit_code_ = os::exit_code_of(status);
      }
    }
  }

  os::Channel& client_;
  const protocol::Launch& launch_;
  os::Signals signals_{SIGCHLD, SIGTERM};
  bool is_terminal_ = false;
  Fd input_;
  Fd output_;
  Fd errors_;
  std::string waiting_input_;
  bool input_ended_ = false;
  pid_t command_ = 0;
  std::optional<int> exit_code_;
};

}  // namespace

void serve_exec(os::Channel client, const protocol::Launch& launch, const os::Cgroup& cgroup) {
  ::prctl(PR_SET_NAME, exec_name);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Result<int> exit_code = enter_pod(launch, cgroup, {client.fd()}).and_then([&] {
    return Session(client, launch).run();
  });
  kill_descendants();
  os::set_nonblocking(client.fd(), false);
  client.send(exec_stream::end,
              to_json(exec_stream::ExecEnd{exit_code.value_or(ExecFailure{}.exit_code),
                                           exit_code ? "" : exit_code.error().message}));
  while (client.unsent() > 0) client.flush();
  ::_exit(0);
}

}  // namespace drover::runner
