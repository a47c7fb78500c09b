#pragma once

#include "api/call.h"

namespace drover::api {

/// A workload that is admitted and has its inputs in place, and is yet to be committed.
struct StagedWorkload {
  control::Submission submission;
  Terms terms;
  files::WorkPlace place;
  bool has_directory = false;
};

/// As the caller's. A directory that `unstage` is never called for goes at the next start-up.
Result<StagedWorkload> stage_workload(Call& call, WorkloadSpec spec);
void unstage(const Call& call, const StagedWorkload& staged, bool was_committed);

/// Admits a spec as the caller's, stages its inputs, and commits it with the call's receipt.
Result<control::Accepted> submit_workload(Call& call, WorkloadSpec spec);

/// With the warnings of admission, or a refusal with why pools were left out.
Result<control::Accepted> with_warnings(Result<control::Accepted> accepted, const Terms& terms);

}  // namespace drover::api
