// The first process of every container. It only sees to it that nothing outlasts the keeper or the
// lifeline, whatever becomes of the keeper.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/unix_socket.h"
#include "os/file.h"
#include "runner/child.h"
#include "runner/containers/containers.h"
#include "runner/containers/inside_keeper.h"
#include "runner/containers/inside_link.h"
#include "runner/slurm/all_signals.h"

namespace drover::runner::containers {
namespace {

/// The end of a namespace's first process is the end of all, even of those that it may not signal.
void end_processes(bool has_own_namespace) {
  if (!has_own_namespace) kill_descendants();
}

Result<> be_first(const std::string& private_dir, const std::string& name) {
  ::prctl(PR_SET_NAME, "pod-init");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  os::close_all_but({});
  slurm::AllSignals signals;
  const bool has_own_namespace = ::getpid() == 1;

  Fd entrance = TRY(listen_unix(entrance_path(private_dir, name)));
  Fd lifeline = TRY(connect_unix(lifeline_path(private_dir, name)));
  const pid_t keeper = ::fork();
  if (keeper < 0) return fail_errno("cannot start a process");
  if (keeper == 0) {
    keep_container(std::move(lifeline), std::move(entrance));
    end_processes(has_own_namespace);
    ::_exit(0);
  }
  entrance.reset();
  while (::waitpid(keeper, nullptr, WNOHANG) == 0) {
    std::array watched{pollfd{lifeline.get(), POLLRDHUP, 0}, pollfd{signals.fd(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) break;
    signals.take();
  }
  end_processes(has_own_namespace);
  return {};
}

}  // namespace

std::optional<int> run_inside(const std::vector<std::string>& words) {
  if (words.size() != 4 || words[1] != inside_option) return std::nullopt;
  const Result<> ran = be_first(words[2], words[3]);
  if (ran) return 0;
  (void)os::write_all(STDERR_FILENO, formatted("in the container: {}\n", ran.error().message));
  return ExecFailure{}.exit_code;
}

}  // namespace drover::runner::containers
