#pragma once

#include "api/call.h"

namespace drover::api {

/// Admits a spec as the caller's, stages its inputs, and commits it with the call's receipt.
Result<control::Accepted> submit_workload(Call& call, WorkloadSpec spec);

/// With the warnings of admission, or a refusal with why pools were left out.
Result<control::Accepted> with_warnings(Result<control::Accepted> accepted, const Terms& terms);

}  // namespace drover::api
