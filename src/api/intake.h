#pragma once

// What a spec goes through, whether it is submitted, updated or only tried.

#include "api/call.h"

namespace drover::api {

control::Owner caller_as_owner(const Call& call);

/// The owner of the call's subject, with the caller's rights.
control::Owner owner_of_subject(const Call& call);

/// control::admit, for a new workload of the caller's.
Result<Terms> admit(const Call& call, WorkloadSpec& spec);

/// control::admit, for the next revision of the call's subject.
Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after);

/// control::revised, under the rules now in force.
Result<WorkloadSpec> patched(const Call& call, const WorkloadSpec& spec, const Value& patch);

/// Replaces each dependency's name with its id.
Result<> resolve_dependencies(const Call& call, WorkloadSpec& spec);

}  // namespace drover::api
