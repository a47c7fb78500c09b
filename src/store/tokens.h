#pragma once

#include "base/time.h"
#include "store/changes.h"

namespace drover::store {

/// An API token, of which only the hash is kept.
struct Token {
  std::int64_t id = 0;
  std::string hash;
  std::string name;
  std::string user;
  std::uint32_t uid = 0;
  TimePoint created_at;
};
DROVER_RECORD(Token, (), id, hash, name, user, uid, created_at)

/// Returns its id.
Result<std::int64_t> add_token(Database& database, const Token& token);
Result<std::optional<Token>> find_token(Database& database, const std::string& hash);

/// One user's, or with no `uid` everyone's.
Result<std::vector<Token>> list_tokens(Database& database, std::optional<std::uint32_t> uid);

/// False if there is no such token, or it is not `uid`'s.
Result<bool> remove_token(Database& database, std::int64_t id, std::optional<std::uint32_t> uid);

}  // namespace drover::store
