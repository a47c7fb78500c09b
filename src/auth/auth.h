#pragma once

#include "model/config.h"
#include "model/token_report.h"
#include "os/account.h"
#include "store/store.h"

namespace drover::auth {

class People;
class SignIn;

struct Caller {
  std::string name;  ///< Empty on a route that needs no token.
  bool administrator = false;
  bool read_only = false;
  bool needs_totp = false;  ///< A session that can only enrol.
  std::optional<std::int64_t> session;
  std::optional<TimePoint> token_expires_at;  ///< Of an API token, not of a session.
  std::optional<std::int64_t> api_token;

  /// Whether they may change a workload of that user's, and see its files and environment.
  [[nodiscard]] bool may_act_for(std::string_view owner) const {
    return administrator || name == owner;
  }

  /// Refuses a token that expires, for what would give access beyond its end.
  [[nodiscard]] Result<> check_lasting() const;
};

/// What a request shows of its sender.
struct Credentials {
  std::optional<std::string> authorization;  ///< The header.
  std::optional<std::uint32_t> socket_uid;
};

/// Knows callers by their Unix account or by a token. Thread-safe.
class Authority {
 public:
  Authority(store::Store& store, People& people) : store_(store), people_(people) {}

  /// A token, if there is one, counts before the socket's account.
  Result<Caller> identify(const Credentials& credentials, const Config& config);

  Result<TokenReport> create_token(const Caller& caller, const TokenRequest& request);

  /// API tokens and sessions.
  Result<std::vector<TokenReport>> tokens(const Caller& caller);
  Result<> revoke_token(const Caller& caller, std::int64_t id);

 private:
  Result<Caller> by_token(std::string_view authorization, const Config& config);

  store::Store& store_;
  People& people_;
};

}  // namespace drover::auth
