#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

struct TokenRequest {
  std::string user;  ///< The caller, if empty.
  std::string name;
  bool read_only = false;
  std::optional<Duration> expires_in;

  static constexpr bool sparse = true;
};
DROVER_RECORD(TokenRequest, (), user, name, read_only, expires_in)

/// All but `api` and `session` are the secrets of links, and open no route.
BOOST_DEFINE_ENUM_CLASS(TokenKind, api, session, invitation, reset, sign_in)

struct TokenReport {
  std::int64_t id = 0;
  std::string name;
  std::string user;
  TokenKind kind = TokenKind::api;
  bool read_only = false;
  TimePoint created_at;
  std::optional<TimePoint> expires_at;
  std::optional<std::string> token;  ///< Only in the reply that creates it.
};
DROVER_RECORD(TokenReport, (), id, name, user, kind, read_only, created_at, expires_at, token)

struct TokenList {
  std::vector<TokenReport> tokens;
  std::int64_t total = 0;
};
DROVER_RECORD(TokenList, (), tokens, total)

struct PassRequest {
  std::string target;     ///< A path under /api/v1/, with its query.
  std::string file_name;  ///< Under which a browser saves the reply, if given.
};
DROVER_RECORD(PassRequest, (), target, file_name)

/// One GET of `url` stands for the target, asked for by whoever made the pass.
struct PassReport {
  std::string url;
  TimePoint expires_at;
};
DROVER_RECORD(PassReport, (), url, expires_at)

}  // namespace drover
