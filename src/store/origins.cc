#include "store/origins.h"

#include "store/columns.h"

namespace drover::store {

Result<std::vector<OriginPort>> load_origin_ports(Database& database) {
  std::vector<OriginPort> origins;
  TRY(database.run("SELECT port, workload, connection, user FROM origin_ports", {},
                   [&](const Row& row) -> Result<> {
                     origins.push_back({static_cast<std::uint16_t>(row.integer(0)), row.integer(1),
                                        std::string(row.text(2)), std::string(row.text(3))});
                     return {};
                   }));
  return origins;
}

Result<> put_origin_port(Database& database, const OriginPort& origin) {
  return database.run(
      "REPLACE INTO origin_ports VALUES (?, ?, ?, ?, ?)",
      {to_cell(origin.port), origin.workload, origin.connection, origin.user, to_cell(now())});
}

Result<std::vector<RestingPort>> resting_ports(Database& database) {
  std::vector<RestingPort> ports;
  TRY(
      database.run("SELECT port, iif(deleted_at IS NULL, since, NULL) FROM origin_ports "
                   "LEFT JOIN workloads ON id = workload "
                   "WHERE id IS NULL OR phase IN ('Stopped', 'Completed', 'Failed') "
                   "ORDER BY ifnull(since, changed_at)",
                   {}, [&](const Row& row) {
                     ports.push_back({static_cast<std::uint16_t>(row.integer(0))});
                     return from_cell(row, 1, ports.back().ended_at);
                   }));
  return ports;
}

Result<std::vector<Workload>> workloads_with_connections(Database& database,
                                                         const std::optional<std::string>& name) {
  constexpr std::string_view rest =
      "AND deleted_at IS NULL AND (type = 'inference' OR EXISTS (SELECT 1 FROM specs WHERE "
      "workload = workloads.id AND specs.revision = workloads.revision AND "
      "instr(json, '\"connections\"'))) ORDER BY id DESC";
  if (name) {
    return select_workloads(
        database, formatted("INDEXED BY workloads_by_name WHERE name = ? {}", rest), {*name});
  }
  return select_workloads(
      database,
      formatted("WHERE phase IN ('Pending', 'Initializing', 'Running', 'Degraded', 'Debugging', "
                "'Stopping') {}",
                rest),
      {});
}

}  // namespace drover::store
