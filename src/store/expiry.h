#pragma once

// Finds and removes what retention has let go of. Each call handles a bounded number.

#include "store/queries.h"

namespace drover::store {

/// Workloads that completed or failed before `cutoff` and are not deleted.
Result<std::vector<std::int64_t>> finished_before(Database& database, TimePoint cutoff);

/// A workload that may still run, and whose working directory is inside this one's own.
Result<std::optional<std::int64_t>> find_guest(Database& database, std::int64_t workload);

/// Workloads that ended before `cutoff`, and whose logs have not been expired since.
Result<std::vector<Workload>> with_logs_before(Database& database, TimePoint cutoff);
Result<> mark_logs_expired(Database& database, std::int64_t workload, TimePoint at);

/// Removes every row of workloads deleted before `cutoff`. Returns their ids.
Result<std::vector<std::int64_t>> purge_deleted(Database& database, TimePoint cutoff);
Result<> purge_receipts(Database& database, TimePoint cutoff);

/// Whether a workload that is not deleted has this input, so that `copy` may need it.
Result<bool> is_input_in_use(Database& database, const std::string& input);
Result<bool> is_uuid_known(Database& database, const std::string& uuid);

}  // namespace drover::store
