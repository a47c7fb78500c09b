#pragma once

#include "model/token_report.h"
#include "store/changes.h"

namespace drover::store {

/// An API token, a session or a link's secret, of which only the hash is kept.
struct Token {
  std::int64_t id = 0;
  std::string hash;
  std::string name;
  std::string user;
  TokenKind kind = TokenKind::api;
  bool read_only = false;
  TimePoint created_at;
  std::optional<TimePoint> expires_at;

  [[nodiscard]] bool is_link() const {
    return kind != TokenKind::api && kind != TokenKind::session;
  }
};
DROVER_RECORD(Token, (), id, hash, name, user, kind, read_only, created_at, expires_at)

/// Fills in its id, hash and time, and returns its secret. Removes the tokens that have expired.
Result<std::string> issue_token(Database& database, Token& token);

/// Nothing if it has expired.
Result<std::optional<Token>> find_token(Database& database, std::string_view secret);

/// One user's API tokens and sessions, or with no `user` everyone's.
Result<std::vector<Token>> list_tokens(Database& database, const std::optional<std::string>& user);

/// False if there is no such token, or it is not `user`'s.
Result<bool> remove_token(Database& database, std::int64_t id,
                          const std::optional<std::string>& user);

/// Removes all of a user's that are of those kinds, but `kept`. Sign-in links go with sessions.
Result<> remove_tokens(Database& database, const std::string& user,
                       std::initializer_list<TokenKind> kinds,
                       std::optional<std::int64_t> kept = {});
Result<> remove_all_tokens(Database& database, const std::string& user);

}  // namespace drover::store
