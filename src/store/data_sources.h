#pragma once

#include "model/data_source.h"
#include "store/database.h"

namespace drover::store {

/// Of `project` and `department`, one is empty.
struct StoredSource {
  std::string project;
  std::string department;
  std::string name;
  TimePoint updated_at;
  std::string updated_by;
  DataSource definition;
};
DROVER_RECORD(StoredSource, (), project, department, name, updated_at, updated_by, definition)

Result<> put_data_source(Database& database, const StoredSource& source);
Result<> remove_data_source(Database& database, const DataSourceOwner& owner,
                            const std::string& name);
Result<std::optional<StoredSource>> find_data_source(Database& database,
                                                     const DataSourceOwner& owner,
                                                     const std::string& name);

/// Both by name.
Result<std::vector<StoredSource>> list_data_sources(Database& database,
                                                    const DataSourceOwner& owner);
Result<std::vector<std::string>> data_source_names(Database& database,
                                                   const DataSourceOwner& owner);

/// The project's workloads that have not ended, and whose spec names the source.
Result<std::vector<std::int64_t>> workloads_naming_source(Database& database,
                                                          const std::string& project,
                                                          const std::string& name);

}  // namespace drover::store
