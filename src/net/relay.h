#pragma once

#include "net/stream.h"

namespace drover::net {

struct RelayEnd {
  Stream& stream;
  std::string_view unread;  ///< What has been taken from it already.
};

/// Carries bytes both ways, each at its reader's pace, until both ways have ended or `stop`.
void relay_bytes(RelayEnd one, RelayEnd other, const StopSignal& stop);

}  // namespace drover::net
