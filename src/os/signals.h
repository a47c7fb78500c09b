#pragma once

#include <initializer_list>
#include <optional>

#include "base/fd.h"

namespace drover::os {

/// Blocks some signals in this thread and those that it starts, and makes them readable instead.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers);

  [[nodiscard]] int fd() const { return fd_.get(); }

  /// The next signal that has arrived, without waiting.
  std::optional<int> take();

 private:
  Fd fd_;
};

}  // namespace drover::os
