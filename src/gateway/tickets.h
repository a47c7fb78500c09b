#pragma once

#include "auth/auth.h"
#include "auth/one_time_secrets.h"

namespace drover::auth {
class Vault;
}

namespace drover::gateway {

inline constexpr Duration ticket_lifetime = 5min;

/// One-time tickets, each for one application. They end with the server. Thread-safe.
class Tickets {
 public:
  /// A user who has many unused ones loses the oldest.
  std::string issue(const std::string& user, const std::string& label,
                    auth::Credentials credentials, TimePoint at);

  /// What it was asked for with, if it is good for that application.
  std::optional<auth::Credentials> redeem(std::string_view secret, std::string_view label,
                                          TimePoint at);

 private:
  struct Ticket {
    std::string user;
    std::string label;
    auth::Credentials credentials;
    TimePoint expires_at;
  };

  auth::OneTimeSecrets<Ticket> unused_;
};

/// A cookie's value: the credentials themselves, sealed. So it outlasts a restart of the server,
/// and ends when they do.
std::string seal_cookie(const auth::Vault& vault, std::string_view label,
                        const auth::Credentials& credentials, TimePoint expires_at);
std::optional<auth::Credentials> open_cookie(const auth::Vault& vault, std::string_view label,
                                             std::string_view value, TimePoint at);

}  // namespace drover::gateway
