#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "auth/auth.h"

namespace drover::api {

/// Followed by a pass's secret, it is that pass's URL.
inline constexpr std::string_view pass_prefix = "/api/v1/passes/";

/// A GET that is made later, by a browser that can add no header to it.
struct Pass {
  std::string user;
  auth::Credentials credentials;
  std::string target;
  std::string file_name;
  TimePoint expires_at;
};

/// The passes that are yet to be used. They end with the server. Thread-safe.
class Passes {
 public:
  /// Gives its secret. A user who has many unused ones loses the oldest.
  std::string issue(Pass pass, TimePoint at);

  std::optional<Pass> redeem(std::string_view secret, TimePoint at);

 private:
  std::mutex mutex_;
  std::map<std::string, Pass> by_digest_;
};

}  // namespace drover::api
