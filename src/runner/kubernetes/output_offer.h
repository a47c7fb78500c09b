#pragma once

// How a pod that has no volume offers its outputs to the server, once its command has ended.

#include <optional>

#include "protocol/kubernetes_access.h"

namespace drover::runner::kubernetes {

// For the main container's first process.
Result<> offer_outputs(const protocol::Exit& exit);
bool is_dismissed();

// For the parts that the server starts.
std::optional<TimePoint> outputs_offered_at();
Result<protocol::kubernetes::OutputList> list_outputs();
Result<> dismiss();

}  // namespace drover::runner::kubernetes
