#pragma once

#include "api/call.h"

namespace drover::api {

bool has_remote_pool(const Terms& terms, const Config& config);

/// Asks the engine whether it would take a new workload of the caller's that was admitted. A pool
/// that would not leaves `terms`; if it was the last, its refusal is the result. All warnings go
/// to `terms`, and none stays in the verdict. It may wait for the engine.
Result<engines::Verdict> vet(const Call& call, const WorkloadSpec& spec, Terms& terms);

/// The same for the next revision of the call's subject.
Result<engines::Verdict> vet_revision(const Call& call, const WorkloadSpec& spec, Terms& terms);

}  // namespace drover::api
