#pragma once

#include <sys/types.h>

#include <optional>

#include "protocol/messages.h"

namespace drover::runner::containers {

/// Has the supervisor pass a signal on to the containers. It works for any, STOP and KILL too,
/// and a TERM that is sent this way does not stop the pod.
void pass_signal(pid_t supervisor, const protocol::Signal& signal);

/// A signal that has come to the supervisor, or that it was asked to pass on.
struct ArrivedSignal {
  int number = 0;
  pid_t sender = 0;
  std::optional<protocol::Recipients> to;  ///< Set if it came by pass_signal.
};

/// The next one on a signalfd, without waiting.
std::optional<ArrivedSignal> take_signal(int signals);

}  // namespace drover::runner::containers
