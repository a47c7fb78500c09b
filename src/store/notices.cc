#include "store/notices.h"

#include "store/columns.h"

namespace drover::store {

Result<bool> is_repeat(Database& database, const EventRow& event) {
  const bool is_of_whole = event.position == EventRow::whole_workload;
  return TRY(database.integer(
                 formatted("SELECT 1 FROM events WHERE workload = ?1 AND position {} -1 "
                           "AND phase IS ?2 AND reason = ?3 AND id < ?4 AND id > "
                           "(SELECT ifnull(max(id), 0) FROM events WHERE workload = ?1 "
                           "AND position = -1 AND id < ?4 "
                           "AND phase IN ('Stopped', 'Completed', 'Failed')) LIMIT 1",
                           is_of_whole ? "=" : ">"),
                 {event.workload, to_cell(event.phase), event.reason, event.id}))
      .has_value();
}

Result<bool> ends_a_suspension(Database& database, const EventRow& event) {
  return TRY(database.integer(
             "SELECT phase = 'Degraded' FROM events WHERE workload = ? AND "
             "position = ? AND id < ? AND phase IS NOT NULL ORDER BY id DESC LIMIT 1",
             {event.workload, event.position, event.id})) == 1;
}

Result<std::optional<std::string>> find_email(Database& database, const std::string& user) {
  std::optional<std::string> email;
  TRY(database.run("SELECT email FROM users WHERE name = ?", {user},
                   [&](const Row& row) { return from_cell(row, 0, email); }));
  return email;
}

Result<> add_notice(Database& database, WaitingNotice& notice) {
  notice.id = *TRY(database.integer("INSERT INTO notices VALUES (NULL, ?, ?) RETURNING id",
                                    {to_cell(notice.address), notice.json}));
  return {};
}

Result<> remove_notice(Database& database, std::int64_t id) {
  return database.run("DELETE FROM notices WHERE id = ?", {id});
}

Result<std::vector<WaitingNotice>> load_notices(Database& database) {
  return select<WaitingNotice>(database, "FROM notices ORDER BY id", {});
}

}  // namespace drover::store
