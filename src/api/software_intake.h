#pragma once

// A spec meets its entry of the catalogue once, when it is submitted or its `software` is changed.

#include "api/call.h"

namespace drover::api {

/// The spec of a new workload, with all that its entry gives.
Result<WorkloadSpec> read_spec(const Call& call, const Value& document);

/// `patched`, for a spec that has `software` or a patch that gives it.
Result<WorkloadSpec> patched_with_software(const Call& call, const WorkloadSpec& spec,
                                           const Value& patch);

}  // namespace drover::api
