#pragma once

#include "model/config.h"
#include "model/token_report.h"
#include "os/account.h"
#include "store/store.h"

namespace drover::auth {

struct Caller {
  std::string name;
  std::uint32_t uid = 0;
  bool administrator = false;

  /// Whether they may change a workload of that owner's, and see its files and environment.
  [[nodiscard]] bool may_act_for(std::uint32_t owner) const {
    return administrator || uid == owner;
  }
};

/// What a request shows of its sender.
struct Credentials {
  std::optional<std::string> authorization;  ///< The header.
  std::optional<std::uint32_t> socket_uid;
};

/// Knows callers by their Unix account or by a token. Thread-safe.
class Authority {
 public:
  /// `server_uid` and root are the administrators.
  Authority(store::Store& store, os::Accounts& accounts, std::uint32_t server_uid)
      : store_(store), accounts_(accounts), server_uid_(server_uid) {}

  /// A token, if there is one, counts before the socket's account.
  Result<Caller> identify(const Credentials& credentials, const Config& config);

  Result<TokenReport> create_token(const Caller& caller, const TokenRequest& request);
  Result<std::vector<TokenReport>> tokens(const Caller& caller);
  Result<> revoke_token(const Caller& caller, std::int64_t id);

 private:
  Result<Caller> by_token(std::string_view authorization);
  Result<Caller> by_uid(std::uint32_t uid);

  store::Store& store_;
  os::Accounts& accounts_;
  std::uint32_t server_uid_;
};

}  // namespace drover::auth
