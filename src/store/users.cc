#include "store/users.h"

#include "store/columns.h"

namespace drover::store {

Result<std::vector<User>> load_users(Database& database) {
  return select<User>(database, "FROM users", {});
}

Result<> put_user(Database& database, const User& user) {
  Cells cells;
  append_cells(cells, user);
  return database.run(formatted("INSERT OR REPLACE INTO users ({}) VALUES ({})",
                                column_names<User>(), placeholders(column_count<User>)),
                      cells);
}

Result<> remove_user(Database& database, const std::string& name) {
  TRY(database.run("DELETE FROM templates WHERE user = ? AND project = ''", {name}));
  return database.run("DELETE FROM users WHERE name = ?", {name});
}

}  // namespace drover::store
