#pragma once

#include "model/hardware.h"
#include "store/queries.h"

namespace drover {
struct Profile;
}

namespace drover::store {

/// Keeps its plan, and gives its id. One that has an id is replaced.
Result<std::int64_t> put_profile(Database& database, const Profile& profile);

Result<> add_profile_run(Database& database, std::int64_t profile, std::size_t point,
                         std::int64_t workload);

/// With its runs as they are now, and not summed up. `accruing` is what a live attempt has cost.
Result<std::optional<Profile>> find_profile(Database& database, std::int64_t id, const Scope& scope,
                                            Money (*accruing)(const Run&));

/// The newest first.
Result<Page<std::int64_t>> list_profiles(Database& database, const Scope& scope, Window window);

/// The latest runs of a project's profiles that count as measurements, the newest first.
Result<std::vector<MeasuredRun>> list_measurements(Database& database, const std::string& project);

}  // namespace drover::store
