#include "store/data_sources.h"

#include "store/columns.h"

namespace drover::store {

Result<> put_data_source(Database& database, const StoredSource& source) {
  Cells cells;
  append_cells(cells, source);
  return database.run("INSERT OR REPLACE INTO data_sources VALUES (?, ?, ?, ?, ?, ?)", cells);
}

Result<> remove_data_source(Database& database, const DataSourceOwner& owner,
                            const std::string& name) {
  return database.run("DELETE FROM data_sources WHERE project = ? AND department = ? AND name = ?",
                      {owner.project, owner.department, name});
}

Result<std::optional<StoredSource>> find_data_source(Database& database,
                                                     const DataSourceOwner& owner,
                                                     const std::string& name) {
  auto found = TRY(select<StoredSource>(
      database, "FROM data_sources WHERE project = ? AND department = ? AND name = ?",
      {owner.project, owner.department, name}));
  if (found.empty()) return std::nullopt;
  return std::move(found[0]);
}

Result<std::vector<StoredSource>> list_data_sources(Database& database,
                                                    const DataSourceOwner& owner) {
  return select<StoredSource>(
      database, "FROM data_sources WHERE project = ? AND department = ? ORDER BY name",
      {owner.project, owner.department});
}

Result<std::vector<std::string>> data_source_names(Database& database,
                                                   const DataSourceOwner& owner) {
  std::vector<std::string> names;
  TRY(database.run(
      "SELECT name FROM data_sources WHERE project = ? AND department = ? ORDER BY name",
      {owner.project, owner.department}, [&](const Row& row) -> Result<> {
        names.emplace_back(row.text(0));
        return {};
      }));
  return names;
}

Result<std::vector<std::int64_t>> workloads_naming_source(Database& database,
                                                          const std::string& project,
                                                          const std::string& name) {
  return database.integers(
      "SELECT workloads.id FROM workloads JOIN specs ON specs.workload = workloads.id "
      "AND specs.revision = workloads.revision "
      "WHERE phase IN ('Creating', 'Pending', 'Initializing', 'Running', 'Degraded', 'Debugging', "
      "'Stopping', 'Resuming') AND project = ? "
      "AND ? IN (SELECT value FROM json_each(specs.json, '$.dataSources')) ORDER BY workloads.id",
      {project, name});
}

}  // namespace drover::store
