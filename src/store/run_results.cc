#include "store/run_results.h"

#include "store/columns.h"

namespace drover::store {

Result<std::vector<RunOutcome>> list_outcomes(Database& database, std::int64_t workload,
                                              std::int64_t first, std::int64_t most) {
  return select<RunOutcome>(
      database,
      "FROM runs WHERE workload = ? AND position >= ? AND NOT superseded ORDER BY position LIMIT ?",
      {workload, first, most});
}

}  // namespace drover::store
