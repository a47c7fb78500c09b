#include "os/held_signals.h"

#include <sys/signalfd.h>

namespace drover::os {

HeldSignals::HeldSignals(std::initializer_list<int> numbers) {
  sigset_t held;
  ::sigemptyset(&held);
  for (const int number : numbers) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN || number == SIGWINCH) ::sigaddset(&held, number);
  }
  ::pthread_sigmask(SIG_BLOCK, &held, &previous_);
  queue_.reset(::signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
}

std::optional<HeldSignals::Arrival> HeldSignals::take() {
  signalfd_siginfo info{};
  if (::read(queue_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return Arrival{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid),
                 info.ssi_code == SI_QUEUE ? std::optional(info.ssi_int) : std::nullopt};
}

void HeldSignals::let_through() const {
  ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

}  // namespace drover::os
