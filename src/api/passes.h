#pragma once

#include <string>
#include <string_view>

#include "auth/auth.h"
#include "auth/one_time_secrets.h"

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

/// The passes that are yet to be used.
class Passes : public auth::OneTimeSecrets<Pass> {};

}  // namespace drover::api
