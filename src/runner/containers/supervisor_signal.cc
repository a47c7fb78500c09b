#include "runner/containers/supervisor_signal.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace drover::runner::containers {
namespace {

/// A queued value is the recipients times this, plus the signal's number.
constexpr int radix = 256;

}  // namespace

void pass_signal(pid_t supervisor, const protocol::Signal& signal) {
  sigval value{};
  value.sival_int = static_cast<int>(signal.to) * radix + signal.number;
  ::sigqueue(supervisor, SIGRTMIN, value);
}

std::optional<ArrivedSignal> take_signal(int signals) {
  signalfd_siginfo info{};
  if (::read(signals, &info, sizeof info) != sizeof info) return std::nullopt;
  ArrivedSignal arrived{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid)};
  if (arrived.number == SIGRTMIN && info.ssi_code == SI_QUEUE) {
    arrived.number = info.ssi_int % radix;
    arrived.to = static_cast<protocol::Recipients>(info.ssi_int / radix);
  }
  return arrived;
}

}  // namespace drover::runner::containers
