#include "store/expiry.h"

#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::string_view has_ended_sql = "phase IN ('Stopped', 'Completed', 'Failed')";

/// The guests of a row of `workloads` that may still run. Only its owner's count, so that nobody
/// else can hold up a deletion.
constexpr std::string_view guests_sql =
    "SELECT guest.id FROM guests JOIN workloads AS guest ON guest.id = guests.workload "
    "WHERE host_uuid = workloads.uuid AND guest.uid = workloads.uid AND guest.deleted_at IS NULL "
    "AND guest.phase NOT IN ('Completed', 'Deleting') "
    "AND NOT (guest.external AND guest.phase IN ('Stopped', 'Failed'))";

Result<> purge(Database& database, std::int64_t id) {
  TRY(database.run(
      "DELETE FROM environments WHERE hash IN (SELECT environment FROM specs WHERE workload = ?1) "
      "AND NOT EXISTS (SELECT 1 FROM specs WHERE environment = hash AND workload != ?1)",
      {id}));
  TRY(database.run(
      "DELETE FROM profiles WHERE id = (SELECT profile FROM profile_runs WHERE workload = ?1) "
      "AND NOT EXISTS (SELECT 1 FROM profile_runs WHERE profile = id AND workload != ?1)",
      {id}));
  for (const char* table :
       {"profile_runs", "specs", "outlines", "inputs", "guests", "runs", "events"}) {
    TRY(database.run(formatted("DELETE FROM {} WHERE workload = ?", table), {id}));
  }
  return database.run("DELETE FROM workloads WHERE id = ?", {id});
}

}  // namespace

Result<std::vector<std::int64_t>> finished_before(Database& database, TimePoint cutoff) {
  // A stopped workload is one that somebody means to resume, so it is kept.
  return database.integers(
      formatted(
          "SELECT id FROM workloads WHERE phase IN ('Completed', 'Failed') AND deleted_at IS NULL "
          "AND finished_at < ? AND NOT EXISTS ({}) LIMIT 200",
          guests_sql),
      {to_cell(cutoff)});
}

Result<std::optional<std::int64_t>> find_guest(Database& database, std::int64_t workload) {
  return database.integer(formatted("SELECT ({}) FROM workloads WHERE id = ?", guests_sql),
                          {workload});
}

Result<std::vector<Workload>> with_logs_before(Database& database, TimePoint cutoff) {
  return select_workloads(database,
                          formatted("WHERE {} AND deleted_at IS NULL AND finished_at < ? AND "
                                    "ifnull(logs_expired_at, 0) < finished_at LIMIT 200",
                                    has_ended_sql),
                          {to_cell(cutoff)});
}

Result<> mark_logs_expired(Database& database, std::int64_t workload, TimePoint at) {
  return database.run("UPDATE workloads SET logs_expired_at = ? WHERE id = ?",
                      {to_cell(at), workload});
}

Result<std::vector<std::int64_t>> purge_deleted(Database& database, TimePoint cutoff) {
  auto ids = TRY(database.integers(
      formatted("SELECT id FROM workloads WHERE {} AND deleted_at < ? LIMIT 200", has_ended_sql),
      {to_cell(cutoff)}));
  for (const std::int64_t id : ids) TRY(purge(database, id));
  return ids;
}

Result<> purge_receipts(Database& database, TimePoint cutoff) {
  return database.run("DELETE FROM receipts WHERE created_at < ?", {to_cell(cutoff)});
}

Result<bool> is_input_in_use(Database& database, const std::string& input) {
  return TRY(database.integer("SELECT 1 FROM inputs JOIN workloads ON id = workload "
                              "WHERE input = ? AND deleted_at IS NULL LIMIT 1",
                              {input}))
      .has_value();
}

Result<bool> is_uuid_known(Database& database, const std::string& uuid) {
  return TRY(database.integer("SELECT 1 FROM workloads WHERE uuid = ? ORDER BY id DESC LIMIT 1",
                              {uuid}))
      .has_value();
}

}  // namespace drover::store
