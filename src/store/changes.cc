#include "store/changes.h"

#include <sodium.h>

#include "model/allotment.h"
#include "model/connections.h"
#include "model/home.h"
#include "model/secret_uses.h"
#include "model/serving.h"
#include "store/audit.h"
#include "store/columns.h"
#include "store/profiles.h"
#include "store/queries.h"

namespace drover::store {
namespace {

constexpr std::size_t longest_search_text = 2000;

template <class T>
Result<> put(Database& database, const char* table, const std::vector<T>& records,
             const char* verb = "INSERT OR REPLACE", const char* ending = "") {
  static const std::string sql =
      formatted("{} INTO {} ({}) VALUES ({}) {}", verb, table, column_names<T>(),
                placeholders(column_count<T>), ending);
  for (const T& record : records) {
    Cells cells;
    append_cells(cells, record);
    TRY(database.run(sql, cells));
  }
  return {};
}

Result<> put_workload(Database& database, const Workload& workload) {
  static const std::string sql =
      formatted("INSERT OR REPLACE INTO workloads ({}, {}) VALUES ({})",
                column_names<WorkloadHeader>(), column_names<WorkloadState>(),
                placeholders(column_count<WorkloadHeader> + column_count<WorkloadState>));
  Cells cells;
  append_cells<WorkloadHeader>(cells, workload);
  append_cells<WorkloadState>(cells, workload);
  return database.run(sql, cells);
}

Result<> put_state(Database& database, std::int64_t id, const WorkloadState& state) {
  static const std::string sql =
      formatted("UPDATE workloads SET ({}) = ({}) WHERE id = ?", column_names<WorkloadState>(),
                placeholders(column_count<WorkloadState>));
  Cells cells;
  append_cells(cells, state);
  cells.emplace_back(id);
  return database.run(sql, cells);
}

std::optional<std::string> joined(const std::vector<std::string>& names) {
  return names.empty() ? std::nullopt : std::optional(join(names, " "));
}

SpecOutline outline_of(const WorkloadSpec& spec) {
  SpecOutline outline{.images = joined(main_images(spec)),
                      .data_sources = joined(spec.data_sources),
                      .pods = spec.pod_count(),
                      .gpu_memory = gpu_memory_asked(spec)};
  if (!spec.labels.empty()) outline.labels = to_json(spec.labels);
  const std::vector<ConnectionSpec> all = connections_of(spec);
  std::vector<std::string> connections;
  connections.reserve(all.size());
  for (const ConnectionSpec& connection : all) connections.push_back(connection.name);
  outline.connections = joined(connections);

  std::string text;
  for (const auto& [key, value] : spec.labels) text += formatted("{}={}\n", key, value);
  if (outline.images) text += *outline.images + "\n";
  text += spec.command.text + join(spec.command.arguments, " ");
  outline.search_text = to_lower(std::string_view(text).substr(0, longest_search_text));
  return outline;
}

Result<> put_outline(Database& database, std::int64_t workload, const SpecOutline& outline) {
  static const std::string sql =
      formatted("INSERT OR REPLACE INTO outlines (workload, {}) VALUES (?, {})",
                column_names<SpecOutline>(), placeholders(column_count<SpecOutline>));
  Cells cells{workload};
  append_cells(cells, outline);
  return database.run(sql, cells);
}

Result<> put_revision(Database& database, const Revision& revision) {
  const StoredSpec& spec = revision.spec;
  Cell environment;
  if (!spec.environment.empty()) {
    if (spec.environment_hash.empty()) {
      return fail(ErrorCode::Internal, "a captured environment was not sealed");
    }
    environment = spec.environment_hash;
    TRY(database.run("INSERT OR IGNORE INTO environments VALUES (?, ?)",
                     {environment, spec.environment}));
  }
  if (!spec.host_uuid.empty()) {
    TRY(database.run("INSERT OR IGNORE INTO guests VALUES (?, ?)",
                     {spec.host_uuid, revision.workload}));
  }
  for (const std::string& input : spec.inputs) {
    TRY(database.run("INSERT OR IGNORE INTO inputs VALUES (?, ?)", {input, revision.workload}));
  }
  TRY(put_outline(database, revision.workload, spec.outline));
  return database.run("INSERT INTO specs VALUES (?, ?, ?, ?)",
                      {revision.workload, revision.number, environment, spec.json});
}

Result<> restore_revision(Database& database, const Revision& revision, int old) {
  const StoredSpec spec = StoredSpec::of(
      with_settings_of(TRY(load_spec(database, revision.workload, old)),
                       TRY(load_spec(database, revision.workload, revision.number - 1))));
  TRY(put_outline(database, revision.workload, spec.outline));
  return database.run(
      "INSERT INTO specs SELECT workload, ?, environment, ? FROM specs "
      "WHERE workload = ? AND revision = ?",
      {revision.number, spec.json, revision.workload, old});
}

}  // namespace

std::string digest(std::string_view bytes) {
  std::string hash(crypto_generichash_BYTES, 0);
  crypto_generichash(reinterpret_cast<unsigned char*>(hash.data()), hash.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  return to_hex(hash);
}

StoredSpec StoredSpec::of(WorkloadSpec spec) {
  StoredSpec stored{.inputs = spec.inputs};
  stored.host_uuid = Home::uuid_in(spec.work_dir);
  const Environment sealed = take_sealed_parts(spec.origin);
  if (!sealed.empty()) stored.environment = to_json(sealed);
  stored.json = to_json(spec);
  stored.outline = outline_of(spec);
  return stored;
}

Result<> write_changes(Database& database, const Changes& changes) {
  for (const Workload& workload : changes.workloads) TRY(put_workload(database, workload));
  for (const auto& [id, state] : changes.states) TRY(put_state(database, id, state));
  for (const Revision& revision : changes.revisions) {
    TRY(revision.restores ? restore_revision(database, revision, *revision.restores)
                          : put_revision(database, revision));
  }
  TRY(put(database, "runs", changes.runs));
  TRY(put(database, "events", changes.events));
  TRY(put(database, "habits", changes.habits));
  for (const ProfileChange& change : changes.profiles) TRY(write_profile(database, change));
  // Never OR REPLACE: an entry's number that is used twice must fail.
  TRY(put(database, "ledger", changes.ledger, "INSERT"));
  TRY(put(database, "usage", changes.usage, "INSERT",
          "ON CONFLICT DO UPDATE SET attempts = attempts + excluded.attempts, "
          "gpu_hours = gpu_hours + excluded.gpu_hours, cpu_hours = cpu_hours + excluded.cpu_hours, "
          "memory_hours = memory_hours + excluded.memory_hours, cost = cost + excluded.cost"));
  if (changes.organization) {
    TRY(database.run("INSERT OR REPLACE INTO organization VALUES (1, ?)",
                     {to_json(*changes.organization)}));
    // So that a new project of the same name inherits none.
    for (const char* table : {"secrets", "templates"}) {
      TRY(database.run(
          formatted("DELETE FROM {} WHERE user = '' AND project NOT IN "
                    "(SELECT json_extract(entry.value, '$.name') "
                    "FROM organization, json_each(organization.json, '$.projects') AS entry)",
                    table)));
    }
    TRY(
        database.run("DELETE FROM data_sources WHERE project || department NOT IN "
                     "(SELECT json_extract(entry.value, '$.name') FROM organization, "
                     "json_each(organization.json, iif(project = '', '$.departments', "
                     "'$.projects')) AS entry)"));
  }
  for (const AuditEntry& entry : changes.audit) TRY(append_audit(database, entry));
  return put(database, "receipts", changes.receipts);
}

}  // namespace drover::store
