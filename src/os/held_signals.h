#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/fd.h"

namespace drover::os {

/// Holds some signals back for as long as it lives, and offers them on a descriptor. Unlike
/// Signals, it leaves alone those that the command was started to ignore, as by nohup. Make it
/// before any thread, so that they hold them too.
class HeldSignals {
 public:
  struct Arrival {
    int number = 0;
    pid_t sender = 0;
    std::optional<int> value;  ///< Set if it was sent with sigqueue.
  };

  HeldSignals(std::initializer_list<int> numbers);
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { let_through(); }

  [[nodiscard]] int fd() const { return queue_.get(); }

  /// Without waiting.
  std::optional<Arrival> take();

  /// For a child after fork.
  void let_through() const;

 private:
  sigset_t previous_{};
  Fd queue_;
};

}  // namespace drover::os
