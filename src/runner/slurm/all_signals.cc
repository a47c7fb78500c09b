#include "runner/slurm/all_signals.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "os/file.h"

namespace drover::runner::slurm {
namespace {

using Clock = std::chrono::steady_clock;

/// Slurm's TERM follows its CONT at once, on a node that is not overloaded.
constexpr Duration time_from_cont_to_term = 3s;
constexpr Duration witness_patience = 2s;

bool await_input(int fd, Duration patience) {
  pollfd watched{fd, POLLIN, 0};
  return ::poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

/// Answers each number with itself if that signal has come, and else with its negative.
[[noreturn]] void bear_witness(int socket) {
  ::prctl(PR_SET_NAME, "pod-witness");
  os::close_all_but({socket});
  for (int number = 0; ::read(socket, &number, sizeof number) == sizeof number;) {
    sigset_t wanted;
    ::sigemptyset(&wanted);
    ::sigaddset(&wanted, number);
    const timespec moment{0, 20'000'000};
    const int answer = ::sigtimedwait(&wanted, nullptr, &moment) == number ? number : -number;
    if (::write(socket, &answer, sizeof answer) < 0) break;
  }
  ::_exit(0);
}

}  // namespace

AllSignals::AllSignals() {
  sigset_t set;
  ::sigfillset(&set);
  // These come from the runner's own writes, and are ignored.
  for (const int number : {SIGPIPE, SIGXFSZ}) ::sigdelset(&set, number);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  fd_.reset(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

std::set<int> AllSignals::take(Duration patience) {
  if (patience > 0ms) await_input(fd(), patience);
  std::set<int> numbers;
  for (signalfd_siginfo info{}; ::read(fd(), &info, sizeof info) == sizeof info;) {
    if (info.ssi_signo != SIGCHLD) numbers.insert(static_cast<int>(info.ssi_signo));
  }
  if (numbers.contains(SIGCONT)) continued_until_ = Clock::now() + time_from_cont_to_term;
  return numbers;
}

bool AllSignals::was_just_continued() const {
  return Clock::now() < continued_until_;
}

Result<GroupWitness> GroupWitness::start() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Fd own(ends[0]);
  const Fd other(ends[1]);
  const pid_t child = ::fork();
  if (child == 0) bear_witness(other.get());
  if (child < 0) return fail_errno("cannot start a process");
  return GroupWitness(std::move(own));
}

bool GroupWitness::got(int number) const {
  if (::write(socket_.get(), &number, sizeof number) < 0) return false;
  int answer = 0;
  while (answer != number && answer != -number) {
    if (!await_input(socket_.get(), witness_patience)) return false;
    if (::read(socket_.get(), &answer, sizeof answer) != sizeof answer) return false;
  }
  return answer == number;
}

}  // namespace drover::runner::slurm
