#include "store/attempts.h"

#include "store/columns.h"

namespace drover::store {

Result<std::vector<Run>> list_attempts(Database& database, std::int64_t workload,
                                       const AttemptRange& range) {
  return select<Run>(
      database,
      "FROM runs WHERE workload = ?1 AND position BETWEEN ?2 AND ?4 AND (position > ?2 OR attempt "
      ">= ?3) AND (?5 OR NOT superseded) AND (finished_at IS NULL OR finished_at >= ?6 OR reason = "
      "'Held') ORDER BY position, attempt LIMIT ?7",
      {workload, range.first_position, range.first_attempt, range.last_position,
       range.superseded_too, to_cell(range.ended_since.value_or(TimePoint::min())), range.limit});
}

Result<std::vector<Run>> list_handed_over(Database& database, const Workload& workload) {
  if (!workload.handover.is_for_cluster() || workload.runs.pending == 0) return {};
  return select<Run>(database,
                     "FROM runs WHERE workload = ? AND phase = 'Pending' AND pods != '[]' "
                     "AND NOT superseded ORDER BY position",
                     {workload.id});
}

}  // namespace drover::store
