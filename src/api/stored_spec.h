#pragma once

// The stored spec of the workload that a call names, to be copied or changed.

#include "api/call.h"

namespace drover::api {

enum class CapturedEnvironment : bool { without, with };

/// `verb` is such as "copied".
Result<> refuse_one_run(const Subject& subject, std::string_view verb);

Result<WorkloadSpec> spec_of_subject(const Call& call, CapturedEnvironment environment);

/// The spec that a copy of the call's subject begins with, under a name that no workload has.
/// Nobody gets the environment that was captured for somebody else.
Result<WorkloadSpec> spec_to_copy(const Call& call, CapturedEnvironment environment);

}  // namespace drover::api
