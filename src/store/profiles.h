#pragma once

#include "model/hardware.h"
#include "store/changes.h"
#include "store/queries.h"

namespace drover::store {

/// One that no other profile will have. It leaves no row.
Result<std::int64_t> take_profile_id(Database& database);

Result<> write_profile(Database& database, const ProfileChange& change);

/// With its runs as they are now, and not summed up. `accruing` is what a live attempt has cost.
Result<std::optional<Profile>> find_profile(Database& database, std::int64_t id, const Scope& scope,
                                            Money (*accruing)(const Run&));

/// The newest first.
Result<Page<std::int64_t>> list_profiles(Database& database, const Scope& scope, Window window);

/// The latest runs of a project's profiles that count as measurements, the newest first.
Result<std::vector<MeasuredRun>> list_measurements(Database& database, const std::string& project);

}  // namespace drover::store
