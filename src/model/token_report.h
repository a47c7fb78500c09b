#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

struct TokenRequest {
  std::string user;  ///< The caller, if empty.
  std::string name;

  static constexpr bool sparse = true;
};
DROVER_RECORD(TokenRequest, (), user, name)

struct TokenReport {
  std::int64_t id = 0;
  std::string name;
  std::string user;
  TimePoint created_at;
  std::optional<std::string> token;  ///< Only in the reply that creates it.
};
DROVER_RECORD(TokenReport, (), id, name, user, created_at, token)

struct TokenList {
  std::vector<TokenReport> tokens;
  std::int64_t total = 0;
};
DROVER_RECORD(TokenList, (), tokens, total)

}  // namespace drover
