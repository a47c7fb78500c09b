#include "store/hardware.h"

#include <algorithm>

namespace drover::store {
namespace {

constexpr std::int64_t most_workloads = 2000;
constexpr std::int64_t most_attempts = 10'000;

// At most 50 runs of each workload, so that one sweep does not hide the other pools. A wait counts
// only if the workload did not ask for it.
constexpr const char* recent_attempts = R"(
SELECT r.pods ->> '$[0].pool', coalesce(r.reason IN ('NodeFailure', 'Lost'), 0),
  max(0, r.finished_at - coalesce(r.started_at, r.finished_at)), r.finished_at,
  CASE WHEN r.attempt = 1 AND r.started_at IS NOT NULL AND w.is_plain
    AND NOT EXISTS (SELECT 1 FROM specs s WHERE s.workload = w.id
                    AND s.json -> '$.dependsOn' IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM events e WHERE e.workload = w.id AND e.position IN (-1, 0)
                    AND e.reason = 'Held')
  THEN r.pending_time END
FROM (SELECT id, "begin" IS NULL AND array IS NULL AND NOT singleton AS is_plain
      FROM workloads ORDER BY id DESC LIMIT ?) w
  CROSS JOIN runs r ON r.workload = w.id AND r.position < 50
WHERE r.finished_at IS NOT NULL AND r.pods != '[]'
  AND (r.started_at IS NOT NULL OR r.reason IN ('NodeFailure', 'Lost'))
LIMIT ?)";

struct Tally {
  double attempts = 0;
  double failures = 0;
  double time = 0;
  double lost_time = 0;
  std::vector<double> waits;
  TimePoint latest;
};

template <class T>
Result<std::vector<T>> read_sets(Database& database, const std::string& sql, const Cells& cells) {
  std::vector<T> sets;
  TRY(database.run(sql, cells, [&](const Row& row) -> Result<> {
    sets.push_back(TRY(from_own_json<T>(row.text(0))));
    return {};
  }));
  return sets;
}

}  // namespace

Result<std::vector<HardwareSetSummary>> list_hardware(Database& database) {
  return read_sets<HardwareSetSummary>(database, "SELECT summary FROM hardware ORDER BY id DESC",
                                       {});
}

Result<std::vector<HardwareSet>> load_hardware(Database& database, bool with_prices) {
  return read_sets<HardwareSet>(
      database, "SELECT json FROM hardware WHERE ? OR kind != 'prices' ORDER BY id DESC",
      {std::int64_t{with_prices}});
}

Result<> put_hardware(Database& database, const HardwareSet& set) {
  TRY(remove_hardware(database, set.name));
  return database.run(
      "INSERT INTO hardware VALUES (NULL, ?, ?, ?, ?)",
      {set.name, name_of(set.kind), to_json<HardwareSetSummary>(set), to_json(set)});
}

Result<> remove_hardware(Database& database, const std::string& name) {
  return database.run("DELETE FROM hardware WHERE name = ?", {name});
}

Result<std::map<std::string, PoolHistory>> pool_histories(Database& database) {
  std::map<std::string, Tally> tallies;
  TRY(database.run(recent_attempts, {most_workloads, most_attempts},
                   [&](const Row& row) -> Result<> {
                     Tally& tally = tallies[std::string(row.text(0))];
                     tally.attempts += 1;
                     tally.failures += row.real(1);
                     tally.time += row.real(2);
                     tally.lost_time += row.real(1) * row.real(2);
                     tally.latest = std::max(tally.latest, TimePoint(Duration(row.integer(3))));
                     if (!row.is_null(4)) tally.waits.push_back(row.real(4) / 1000);
                     return {};
                   }));

  std::map<std::string, PoolHistory> histories;
  for (auto& [pool, tally] : tallies) {
    TrackRecord record{.failure_rate = tally.failures / tally.attempts};
    if (tally.time > 0) record.uptime = 1 - tally.lost_time / tally.time;
    std::ranges::sort(tally.waits);
    if (!tally.waits.empty()) record.wait_seconds = tally.waits[tally.waits.size() / 2];
    histories[pool] = {std::move(record), tally.latest};
  }
  TRY(database.run("SELECT pool, total(gpu_hours), total(cpu_hours) FROM usage GROUP BY pool", {},
                   [&](const Row& row) -> Result<> {
                     const auto history = histories.find(std::string(row.text(0)));
                     if (history == histories.end()) return {};
                     history->second.record.hours = row.real(row.real(1) > 0 ? 1 : 2);
                     return {};
                   }));
  return histories;
}

}  // namespace drover::store
