#pragma once

// The pod's end of protocol/kubernetes_access.h, on the standard streams. Every call waits.

#include <optional>

#include "base/frame.h"

namespace drover::runner::kubernetes {

/// Sends an answer or a refusal. An error means that the server has gone.
Result<> answer(const Result<std::string>& outcome);

class Requests {
 public:
  /// Nothing once the server has gone.
  std::optional<Frame> next();

  /// Takes in a file's content to its end, even if it cannot be written. With -1 it is dropped.
  Result<> copy_content(int file, const std::string& name);

 private:
  FrameReader reader_;
};

}  // namespace drover::runner::kubernetes
