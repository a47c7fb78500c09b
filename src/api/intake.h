#pragma once

// What a spec goes through, whether it is submitted, updated or only tried.

#include "api/call.h"

namespace drover::api {

/// Refuses a caller who has no Unix account to run as, unless some pool needs none.
Result<control::Owner> caller_as_owner(const Call& call);

/// Refuses if the subject's owner could no longer run anything under its Unix account.
Result<> check_owners_account(const Call& call);

/// The same, unless the caller is an administrator.
Result<> check_may_reach_in(const Call& call);

/// The owner of the call's subject, with the caller's rights.
control::Owner owner_of_subject(const Call& call);

/// control::admit, for a new workload of the caller's.
Result<Terms> admit(const Call& call, WorkloadSpec& spec);

/// control::admit, for the next revision of the call's subject.
Result<Terms> admit_revision(const Call& call, const WorkloadSpec& before, WorkloadSpec& after);

/// A refusal by the pools that were left, with why the others are out.
Error with_pools_left_out(Error refusal, const Terms& terms);

/// control::revised, under the rules now in force. A patch of `software` brings in that entry.
Result<WorkloadSpec> patched(const Call& call, const WorkloadSpec& spec, const Value& patch);

/// Replaces each dependency's name with its id.
Result<> resolve_dependencies(const Call& call, WorkloadSpec& spec);

}  // namespace drover::api
