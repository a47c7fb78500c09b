#include "store/tokens.h"

#include "base/random.h"
#include "store/columns.h"

namespace drover::store {

Result<std::string> issue_token(Database& database, Token& token) {
  std::string secret = "drover_" + to_hex(random_bytes(24));
  token.hash = digest(secret);
  token.created_at = now();
  TRY(database.run("DELETE FROM tokens WHERE expires_at <= ?", {to_cell(token.created_at)}));
  Cells cells;
  append_cells(cells, token);
  cells[0] = Cell{};
  token.id =
      *TRY(database.integer(formatted("INSERT INTO tokens ({}) VALUES ({}) RETURNING id",
                                      column_names<Token>(), placeholders(column_count<Token>)),
                            cells));
  return secret;
}

Result<std::optional<Token>> find_token(Database& database, std::string_view secret) {
  auto tokens =
      TRY(select<Token>(database, "FROM tokens WHERE hash = ? AND ifnull(expires_at > ?, 1)",
                        {digest(secret), to_cell(now())}));
  if (tokens.empty()) return std::nullopt;
  return std::move(tokens[0]);
}

Result<std::vector<Token>> list_tokens(Database& database, const std::optional<std::string>& user) {
  return select<Token>(database,
                       "FROM tokens WHERE user = ifnull(?, user) AND kind IN ('api', 'session') "
                       "AND ifnull(expires_at > ?, 1) ORDER BY id",
                       {to_cell(user), to_cell(now())});
}

Result<bool> remove_token(Database& database, std::int64_t id,
                          const std::optional<std::string>& user) {
  const auto found = TRY(select<Token>(
      database, "FROM tokens WHERE id = ? AND user = ifnull(?, user)", {id, to_cell(user)}));
  if (found.empty()) return false;
  TRY(database.run("DELETE FROM tokens WHERE id = ?", {id}));
  // No list shows a sign-in link, so one that a stolen token has made could not be revoked apart.
  if (!found[0].is_link()) TRY(remove_tokens(database, found[0].user, {TokenKind::sign_in}));
  return true;
}

Result<> remove_tokens(Database& database, const std::string& user,
                       std::initializer_list<TokenKind> kinds, std::optional<std::int64_t> kept) {
  for (const TokenKind kind : kinds) {
    TRY(database.run("DELETE FROM tokens WHERE user = ? AND kind = ? AND id IS NOT ?",
                     {user, to_cell(kind), to_cell(kept)}));
    if (kind == TokenKind::session) TRY(remove_tokens(database, user, {TokenKind::sign_in}));
  }
  return {};
}

Result<> remove_all_tokens(Database& database, const std::string& user) {
  return database.run("DELETE FROM tokens WHERE user = ?", {user});
}

}  // namespace drover::store
