#include "store/efficiency.h"

#include <algorithm>
#include <iterator>

#include "model/efficiency.h"
#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::int64_t most_pods = 5000;
constexpr std::int64_t most_stretches = 50;

/// Adds the last `limit` attempts of the runs from `first` to `last`. False if there are more.
Result<bool> add_stretch(Database& database, std::int64_t workload, std::int64_t first,
                         std::int64_t last, std::int64_t limit, std::vector<Run>& runs) {
  std::vector<Run> found =
      TRY(select<Run>(database,
                      "FROM runs WHERE workload = ? AND position BETWEEN ? AND "
                      "? ORDER BY position DESC, attempt DESC LIMIT ?",
                      {workload, first, last, limit + 1}));
  const bool is_all = std::ssize(found) <= limit;
  if (!is_all) found.pop_back();
  std::move(found.rbegin(), found.rend(), std::back_inserter(runs));
  return is_all;
}

/// Of a long array, stretches from all along it, since its runs may grow with their indexes.
Result<Attempts> load_attempts(Database& database, const Workload& workload,
                               std::optional<std::int64_t> position) {
  std::int64_t pods = 0;
  for (const PodGroup& group : workload.groups) pods += group.count;
  const std::int64_t limit = std::max<std::int64_t>(most_pods / std::max<std::int64_t>(pods, 1), 2);
  Attempts attempts{.position = position};
  const std::int64_t begun =
      position ? 1 : std::min(workload.untouched.first, workload.run_count());
  if (begun <= limit) {
    attempts.is_partial = !TRY(add_stretch(database, workload.id, position.value_or(0),
                                           position.value_or(INT64_MAX), limit, attempts.runs));
    return attempts;
  }
  attempts.is_partial = true;
  const std::int64_t stretches = std::min(most_stretches, limit);
  for (std::int64_t i = 0; i < stretches; ++i) {
    TRY(add_stretch(database, workload.id, begun * i / stretches, begun * (i + 1) / stretches - 1,
                    limit / stretches, attempts.runs));
  }
  return attempts;
}

}  // namespace

Result<EfficiencyReport> load_efficiency(Database& database, const Workload& workload,
                                         std::optional<std::int64_t> position) {
  const Attempts attempts = TRY(load_attempts(database, workload, position));
  const int revision = revision_to_assess(attempts.runs).value_or(workload.revision);
  return assess_efficiency(workload, TRY(load_spec(database, workload.id, revision)), attempts);
}

}  // namespace drover::store
