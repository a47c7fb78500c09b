#pragma once

#include "model/spec.h"

namespace drover {

/// A job script's nodes are roles where its tasks or GPUs do not divide evenly among them. This
/// drops those ahead of a `patch` that resizes the job, since they would keep it from having any
/// effect.
void even_out_nodes(WorkloadSpec& spec, const Value& patch);

}  // namespace drover
