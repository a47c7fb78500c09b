#include "store/secrets.h"

#include "store/columns.h"

namespace drover::store {
namespace {

Result<std::optional<std::string>> one_text(Database& database, const std::string& sql,
                                            const Cells& cells) {
  std::optional<std::string> text;
  TRY(database.run(sql, cells, [&](const Row& row) -> Result<> {
    text.emplace(row.text(0));
    return {};
  }));
  return text;
}

}  // namespace

Result<> put_secret(Database& database, const Secret& secret, const std::string& sealed) {
  return database.run("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?, ?, ?)",
                      {secret.user, secret.project, secret.name, to_cell(secret.updated_at),
                       secret.updated_by, sealed});
}

Result<std::optional<std::string>> find_secret(Database& database, const SecretKey& key) {
  return one_text(database,
                  "SELECT sealed FROM secrets WHERE user = ? AND project = ? AND name = ?",
                  {key.user, key.project, key.name});
}

Result<bool> remove_secret(Database& database, const SecretKey& key) {
  return TRY(database.integer(
                 "DELETE FROM secrets WHERE user = ? AND project = ? AND name = ? RETURNING 1",
                 {key.user, key.project, key.name}))
      .has_value();
}

Result<std::vector<Secret>> list_secrets(Database& database, const SecretKey& owner) {
  return select<Secret>(database, "FROM secrets WHERE user = ? AND project = ? ORDER BY name",
                        {owner.user, owner.project});
}

Result<std::optional<SealedEnvironment>> find_environment(Database& database, std::int64_t workload,
                                                          int revision) {
  std::optional<SealedEnvironment> found;
  TRY(
      database.run("SELECT hash, sealed FROM specs JOIN environments ON hash = environment "
                   "WHERE workload = ? AND revision = ?",
                   {workload, revision}, [&](const Row& row) -> Result<> {
                     found = SealedEnvironment{std::string(row.text(0)), std::string(row.text(1))};
                     return {};
                   }));
  return found;
}

Result<std::optional<std::string>> load_key_proof(Database& database) {
  return one_text(database, "SELECT proof FROM vault", {});
}

Result<> put_key_proof(Database& database, const std::string& proof) {
  return database.run("INSERT OR REPLACE INTO vault VALUES (1, ?)", {proof});
}

}  // namespace drover::store
