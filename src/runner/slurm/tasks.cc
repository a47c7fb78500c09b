#include "runner/slurm/tasks.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "base/mapping.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/exec_session.h"
#include "runner/slurm/all_signals.h"
#include "runner/slurm/pod_runner.h"
#include "runner/slurm/ward.h"

namespace drover::runner::slurm {
namespace {

/// One read and one write. False at the end of either.
bool copy_some(int from, int to) {
  std::array<char, 64U << 10U> buffer;
  const std::string_view bytes = os::read_some(from, buffer).value_or("");
  return !bytes.empty() && os::write_all(to, bytes);
}

Result<protocol::Launch> launch_for_exec(const Job& job) {
  // A job script has its one pod wherever its batch step is, and this step's variables elsewhere.
  const std::size_t rank = TRY(job.own_rank());
  protocol::Launch launch = TRY(job.launch_of(rank));
  auto pods_own =
      os::read_file(job.environment_path(rank)).and_then(from_own_json<std::vector<std::string>>);
  if (pods_own) launch.environment = std::move(*pods_own);
  return launch;
}

}  // namespace

Result<int> run_pod_task(const Job& job) {
  AllSignals signals;
  const std::size_t rank = TRY(job.own_rank());
  Ward ward = TRY(Ward::start([&] { run_pod(job, rank); }));
  Lines orders{Fd(STDIN_FILENO)};
  std::optional<int> status;
  while (!status) {
    std::array watched{pollfd{signals.fd(), POLLIN, 0}, pollfd{orders.fd(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    for (const int number : signals.take()) {
      ward.send({number == SIGTERM ? Demand::end : Demand::signal, number});
    }
    while (const auto line = orders.next()) {
      if (const auto order = order_in(*line)) ward.send(*order);
    }
    if (watched[1].fd >= 0 && orders.fd() < 0) ward.send({Demand::stop});
    status = ward.reap();
  }
  kill_descendants();
  return os::exit_code_of(*status);
}

Result<int> run_exec_task(const Job& job) {
  AllSignals signals;
  const protocol::Launch launch = TRY(launch_for_exec(job));
  const os::Cgroup none = TRY(os::Cgroup::create({}, ""));
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  const Fd socket(ends[0]);
  Fd sessions_end(ends[1]);
  const pid_t session = ::fork();
  if (session < 0) return fail_errno("cannot start a process");
  if (session == 0) serve_exec(os::Channel(std::move(sessions_end)), launch, none);
  sessions_end.reset();

  const pid_t feeder = ::fork();
  if (feeder < 0) return fail_errno("cannot start a process");
  if (feeder == 0) {
    while (copy_some(STDIN_FILENO, socket.get())) {
    }
    ::shutdown(socket.get(), SHUT_WR);
    ::_exit(0);
  }

  bool is_open = os::write_all(STDOUT_FILENO, protocol::exec_greeting).has_value();
  while (is_open) {
    std::array watched{pollfd{signals.fd(), POLLIN, 0}, pollfd{socket.get(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    if (signals.take().contains(SIGTERM)) ::kill(session, SIGTERM);
    if (watched[1].revents != 0) is_open = copy_some(socket.get(), STDOUT_FILENO);
  }
  kill_descendants();
  return 0;
}

}  // namespace drover::runner::slurm
