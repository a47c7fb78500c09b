#pragma once

// Turns what the store has into what the API answers.

#include "api/call.h"

namespace drover::api {

/// Takes out what may hold a password or an address: variables, the script and the like.
void conceal_private_parts(WorkloadSpec& spec);

/// Without what only the owner and administrators may see, unless the caller is one of them.
Result<WorkloadSpec> visible_spec(store::Database& database, const Workload& workload,
                                  const auth::Caller& caller);

/// What an attempt that has not ended has cost so far.
Money accruing(const Run& run);

/// For a pending run that its engine does not have yet, of an array whose other runs wait there.
/// Their job ids and estimates are not its own.
void explain_as_following(Standing& run);

/// A script may be megabytes long, as may a sweep's table and templates, so lists leave them out.
enum class Scripts : bool { without, with };

/// Reports on those that still exist, with the reason for each that is pending.
Result<std::vector<WorkloadReport>> report_on(Call& call, const std::vector<Target>& targets,
                                              Scripts scripts);

Result<> reply_with_workload(Call& call, control::Accepted accepted, int status = 200);

}  // namespace drover::api
