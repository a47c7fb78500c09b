#include "store/audit.h"

#include "store/columns.h"

namespace drover::store {
namespace {

/// An object also stands for what is beneath it, and an array for its runs.
constexpr std::string_view matching_sql = R"(FROM audit
  WHERE (?1 = '' OR user = ?1) AND (?2 = '' OR project = ?2) AND (?3 = '' OR "action" = ?3)
    AND (?4 = '' OR object = ?4 OR instr(object, ?4 || '/') = 1
         OR (object GLOB 'workloads/*' AND instr(object, ?4 || '_') = 1))
    AND ifnull(outcome = ?5, 1) AND ifnull("at" >= ?6, 1) AND ifnull("at" < ?7, 1))";

Cells cells_of(const AuditQuery& query) {
  return {query.user,          query.project,          query.action,
          query.object,        to_cell(query.outcome), to_cell(query.since),
          to_cell(query.until)};
}

}  // namespace

Result<> append_audit(Database& database, const AuditEntry& entry) {
  static const std::string sql =
      formatted("INSERT INTO audit ({}) VALUES ({})", column_names<AuditEntry>(),
                placeholders(column_count<AuditEntry>));
  Cells cells;
  append_cells(cells, entry);
  cells[0] = Cell{};
  return database.run(sql, cells);
}

Result<Page<AuditEntry>> list_audit(Database& database, const AuditQuery& query, Window window) {
  Cells cells = cells_of(query);
  const auto total = TRY(database.integer(formatted("SELECT count(*) {}", matching_sql), cells));
  cells.insert(cells.end(), {window.limit, window.offset});
  return Page<AuditEntry>{
      TRY(select<AuditEntry>(
          database, formatted("{} ORDER BY id DESC LIMIT ?8 OFFSET ?9", matching_sql), cells)),
      total.value_or(0)};
}

Result<std::vector<AuditEntry>> audit_before(Database& database, const AuditQuery& query,
                                             std::int64_t id, std::int64_t most) {
  Cells cells = cells_of(query);
  cells.insert(cells.end(), {id, most});
  return select<AuditEntry>(
      database, formatted("{} AND id < ?8 ORDER BY id DESC LIMIT ?9", matching_sql), cells);
}

}  // namespace drover::store
