#pragma once

// From the flags of `advise`, a spec or a workload to a request for advice.

#include "cli/command.h"
#include "client/client.h"
#include "model/hardware_advice.h"

namespace drover::cli {

/// Those that fill a request's fields.
std::vector<Flag> advice_flags();

/// The job of the operand or of --file, or else one GPU, with the flags over it.
Result<AdviceRequest> advice_request(Invocation& invocation, client::Client& client);

/// Names the flag in place of the field that it gave.
Failure blame_advice_flag(Error error, const Invocation& invocation);

}  // namespace drover::cli
