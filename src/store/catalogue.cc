#include "store/catalogue.h"

namespace drover::store {
namespace {

template <class T>
Result<std::vector<T>> read_all(Database& database, const std::string& sql, const Cells& cells) {
  std::vector<T> records;
  TRY(database.run(sql, cells, [&](const Row& row) -> Result<> {
    records.push_back(TRY(from_own_json<T>(row.text(0))));
    return {};
  }));
  return records;
}

template <class T>
Result<std::optional<T>> read_one(Database& database, const std::string& sql, const Cells& cells) {
  std::vector<T> records = TRY(read_all<T>(database, sql, cells));
  if (records.empty()) return std::nullopt;
  return std::move(records[0]);
}

}  // namespace

Result<> put_software(Database& database, const Software& entry) {
  return database.run("INSERT OR REPLACE INTO software VALUES (?, ?)",
                      {entry.name, to_json(entry)});
}

Result<std::optional<Software>> find_software(Database& database, const std::string& name) {
  return read_one<Software>(database, "SELECT json FROM software WHERE name = ?", {name});
}

Result<std::vector<Software>> list_software(Database& database) {
  return read_all<Software>(database, "SELECT json FROM software", {});
}

Result<bool> remove_software(Database& database, const std::string& name) {
  return TRY(database.integer("DELETE FROM software WHERE name = ? RETURNING 1", {name}))
      .has_value();
}

Result<> put_template(Database& database, const Template& saved) {
  return database.run(
      "INSERT OR REPLACE INTO templates VALUES (?, ?, ?, ?)",
      {saved.user.value_or(""), saved.project.value_or(""), saved.name, to_json(saved)});
}

Result<std::optional<Template>> find_template(Database& database, const TemplateOwner& owner,
                                              const std::string& name) {
  return read_one<Template>(
      database, "SELECT json FROM templates WHERE user = ? AND project = ? AND name = ?",
      {owner.user, owner.project, name});
}

Result<std::vector<std::string>> template_names(Database& database, const TemplateOwner& owner) {
  std::vector<std::string> names;
  TRY(database.run("SELECT name FROM templates WHERE user = ? AND project = ? ORDER BY name",
                   {owner.user, owner.project}, [&](const Row& row) -> Result<> {
                     names.emplace_back(row.text(0));
                     return {};
                   }));
  return names;
}

Result<bool> remove_template(Database& database, const TemplateOwner& owner,
                             const std::string& name) {
  return TRY(database.integer(
                 "DELETE FROM templates WHERE user = ? AND project = ? AND name = ? RETURNING 1",
                 {owner.user, owner.project, name}))
      .has_value();
}

}  // namespace drover::store
