#pragma once

#include "model/spec.h"

namespace drover {

struct SignalRequest {
  std::string signal;  ///< Such as USR1, or its number.
  SignalTarget to = SignalTarget::command;
};
DROVER_RECORD(SignalRequest, (), signal, to)

}  // namespace drover
