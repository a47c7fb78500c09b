// Sessions and signals: the parts that deal with a container's processes.

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "base/mapping.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "os/file.h"
#include "os/signals.h"
#include "protocol/kubernetes_access.h"
#include "runner/containers/supervisor_signal.h"
#include "runner/exec_session.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/server_link.h"

namespace drover::runner::kubernetes {
namespace {

constexpr int door_tries = 250;
constexpr Duration door_interval = 20ms;

/// Bytes on their way from one descriptor to another, neither of which blocks.
struct Flow {
  int from = -1;
  int to = -1;
  std::string waiting;

  [[nodiscard]] pollfd awaited() const {
    return waiting.empty() ? pollfd{from, POLLIN, 0} : pollfd{to, POLLOUT, 0};
  }

  /// False at the end of `from`. What `to` will never take is dropped.
  bool advance() {
    if (waiting.empty()) {
      std::array<char, 64U << 10U> buffer;
      const auto bytes = os::read_some(from, buffer);
      if (!bytes || bytes->empty()) return !bytes;
      waiting = *bytes;
    }
    const auto written = ::write(to, waiting.data(), waiting.size());
    if (written >= 0) waiting.erase(0, static_cast<std::size_t>(written));
    if (written < 0 && errno != EAGAIN) waiting.clear();
    return true;
  }
};

/// Until either end has gone, or TERM comes.
void relay(const Fd& session) {
  const os::Signals signals{SIGTERM};
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, session.get()}) os::set_nonblocking(fd);
  Flow in{STDIN_FILENO, session.get()};
  Flow out{session.get(), STDOUT_FILENO};
  for (;;) {
    // With no events named, these two tell of a hang-up alone.
    std::array watched{pollfd{signals.fd(), POLLIN, 0}, pollfd{STDIN_FILENO, 0, 0},
                       pollfd{STDOUT_FILENO, 0, 0}, in.awaited(), out.awaited()};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0 || watched[1].revents != 0 || watched[2].revents != 0) return;
    if (!in.advance() || !out.advance()) return;
  }
}

/// A session of the main runner's is one of the pod's processes, and gets its signals.
Result<Fd> knock() {
  for (int tries = 0; tries < door_tries; ++tries) {
    if (Result<Fd> door = connect_unix(private_path(door_name))) return door;
    std::this_thread::sleep_for(door_interval);
  }
  return fail(ErrorCode::Unavailable, "the pod is not running");
}

Result<Fd> start_own_session() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd near(ends[0]);
  Fd far(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    serve_exec(os::Channel(std::move(far)), launch_here(), os::Cgroup::of_own_container());
  }
  return near;
}

}  // namespace

Result<> serve_session() {
  const Result<Fd> presence = join_callers();
  const std::vector<pid_t> pids = container_processes();
  relay(TRY(!pids.empty() && is_main_runner(pids.front()) ? knock() : start_own_session()));
  // An image's entry point may never collect an orphan.
  ::waitpid(-1, nullptr, 0);
  return {};
}

void hang_up_session(const std::string& token) {
  for (const pid_t pid : container_processes()) {
    const std::vector<std::string> words = command_line_of(pid);
    if (words.size() > 3 && words[2] == contract::part::session && words[3] == token) {
      ::kill(pid, SIGTERM);
    }
  }
}

Result<> send_signal(const std::string& number, const std::string& recipients) {
  const protocol::Signal signal{.number = static_cast<int>(parse_integer(number).value_or(0)),
                                .to = TRY(parse_enum<protocol::Recipients>(recipients))};
  const std::vector<pid_t> pids = container_processes();
  if (pids.empty()) return fail(ErrorCode::Unavailable, "the container has no /proc");
  if (is_main_runner(pids.front())) {
    containers::pass_signal(pids.front(), signal);
  } else if (signal.to == protocol::Recipients::Command) {
    if (::kill(pids.front(), signal.number) != 0) return fail_errno("cannot signal the command");
  } else if (signal.to == protocol::Recipients::All) {
    for (const pid_t pid : pids) {
      const std::vector<std::string> words = command_line_of(pid);
      if (words.empty() || words.front() != contract::runner_path) ::kill(pid, signal.number);
    }
  }
  return {};
}

Result<> open_gate() {
  return os::replace_file(private_path(gate_name), "", 0644);
}

Result<> note_reader() {
  return os::replace_file(private_path(reader_name), "", 0644);
}

}  // namespace drover::runner::kubernetes
