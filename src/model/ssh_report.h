#pragma once

#include "base/describe.h"
#include "base/result.h"

namespace drover {

struct SshReport {
  bool enabled = false;

  /// The refusal, if it is not.
  [[nodiscard]] Result<> check() const {
    if (enabled) return {};
    return fail(ErrorCode::Unsupported, "this server does not allow SSH into pods",
                "use `drover shell` and `drover cp`, or ask an administrator to set ssh.enabled");
  }
};
DROVER_RECORD(SshReport, (), enabled)

}  // namespace drover
