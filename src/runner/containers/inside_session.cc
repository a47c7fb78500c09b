#include "runner/containers/inside_session.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "os/file.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "runner/child.h"
#include "runner/containers/inside_program.h"
#include "runner/session_environment.h"
#include "runner/session_leader.h"

namespace drover::runner::containers {
namespace {

/// One of the container's own, so that its programs can find it by name. Returns the outer end.
Result<Fd> open_terminal(const Program& program, std::vector<Fd>& streams) {
  os::PseudoTerminal terminal = TRY(os::open_pseudo_terminal());
  os::resize_terminal(terminal.outer.get(), program.size);
  streams.clear();
  streams.push_back(std::move(terminal.inner));
  return std::move(terminal.outer);
}

Result<News> run(int link, std::vector<std::string> environment) {
  os::Signals signals{SIGCHLD, SIGTERM};
  LeaderCall call{.environment = std::move(environment)};
  const auto program = receive_message<Program>(link, &call.streams);
  if (!program || (!program->terminal && call.streams.size() != 3)) {
    return fail(ErrorCode::Invalid, "the container was sent no command");
  }
  call.arguments = TRY(arguments_for(*program));
  overlay(call.environment, program->environment);
  keep_no_history(call.environment);
  std::vector<Fd> outer;
  if (program->terminal) outer.push_back(TRY(open_terminal(*program, call.streams)));
  const Leader leader = TRY(start_leader(std::move(call)));
  send_message(link, News{}, std::move(outer));

  for (;;) {
    std::array watched{pollfd{link, POLLIN, 0}, pollfd{signals.fd(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) {
      const auto order = receive_message<SignalOrder>(link);
      if (!order) return fail(ErrorCode::Unavailable, "the client has gone");
      ::kill(leader.pid, order->number);
    }
    // The pod is being stopped, and an interactive shell ignores TERM.
    if (signals.take() == SIGTERM) ::kill(leader.pid, SIGHUP);
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != leader.pid) continue;
      News news = news_of_end(status);
      news.failure = leader.failure;
      return news;
    }
  }
}

}  // namespace

void serve_session(Fd link, std::vector<std::string> environment) {
  ::prctl(PR_SET_NAME, exec_name);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  os::close_all_but({link.get()});
  const Result<News> news = run(link.get(), std::move(environment));
  kill_descendants();
  send_message(link.get(), news ? *news : news_of_failure(news.error()));
  ::_exit(0);
}

}  // namespace drover::runner::containers
