#include "store/tokens.h"

#include "store/columns.h"

namespace drover::store {

Result<std::int64_t> add_token(Database& database, const Token& token) {
  return *TRY(database.integer(
      "INSERT INTO tokens (hash, name, user, uid, created_at) VALUES (?, ?, ?, ?, ?) RETURNING id",
      {token.hash, token.name, token.user, token.uid, to_cell(token.created_at)}));
}

Result<std::optional<Token>> find_token(Database& database, const std::string& hash) {
  auto tokens = TRY(select<Token>(database, "FROM tokens WHERE hash = ?", {hash}));
  if (tokens.empty()) return std::nullopt;
  return std::move(tokens[0]);
}

Result<std::vector<Token>> list_tokens(Database& database, std::optional<std::uint32_t> uid) {
  return select<Token>(database, "FROM tokens WHERE uid = ifnull(?, uid) ORDER BY id",
                       {to_cell(uid)});
}

Result<bool> remove_token(Database& database, std::int64_t id, std::optional<std::uint32_t> uid) {
  return TRY(database.integer(
                 "DELETE FROM tokens WHERE id = ? AND uid = ifnull(?, uid) RETURNING id",
                 {id, to_cell(uid)}))
      .has_value();
}

}  // namespace drover::store
