#include "gateway/tickets.h"

#include "auth/vault.h"
#include "base/random.h"
#include "base/text.h"

namespace drover::gateway {
namespace {

constexpr std::size_t most_for_one_user = 100;

std::string context_of(std::string_view label) {
  return formatted("gateway cookie of {}", label);
}

}  // namespace

std::string Tickets::issue(const std::string& user, const std::string& label,
                           auth::Credentials credentials, TimePoint at) {
  std::string secret = to_hex(random_bytes(24));
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_digest_, [&](const auto& entry) { return entry.second.expires_at <= at; });
  std::size_t count = 0;
  auto oldest = by_digest_.end();
  for (auto entry = by_digest_.begin(); entry != by_digest_.end(); ++entry) {
    if (entry->second.user != user) continue;
    if (count++ == 0 || entry->second.expires_at < oldest->second.expires_at) oldest = entry;
  }
  if (count >= most_for_one_user) by_digest_.erase(oldest);
  by_digest_[store::digest(secret)] = {user, label, std::move(credentials), at + ticket_lifetime};
  return secret;
}

std::optional<auth::Credentials> Tickets::redeem(std::string_view secret, std::string_view label,
                                                 TimePoint at) {
  const std::scoped_lock lock(mutex_);
  auto taken = by_digest_.extract(store::digest(secret));
  if (!taken || taken.mapped().label != label || taken.mapped().expires_at <= at) return {};
  return std::move(taken.mapped().credentials);
}

std::string seal_cookie(const auth::Vault& vault, std::string_view label,
                        const auth::Credentials& credentials, TimePoint expires_at) {
  return vault.seal(formatted("{}\n{}\n{}", expires_at.time_since_epoch().count(),
                              credentials.socket_uid ? std::to_string(*credentials.socket_uid) : "",
                              credentials.authorization.value_or("")),
                    context_of(label));
}

std::optional<auth::Credentials> open_cookie(const auth::Vault& vault, std::string_view label,
                                             std::string_view value, TimePoint at) {
  const std::string plain = vault.unseal(value, context_of(label)).value_or("");
  const auto parts = split(plain, '\n');
  if (parts.size() != 3 || parse_integer(parts[0]) <= at.time_since_epoch().count()) return {};
  auth::Credentials credentials;
  if (const auto uid = parse_integer(parts[1])) {
    credentials.socket_uid = static_cast<std::uint32_t>(*uid);
  }
  if (!parts[2].empty()) credentials.authorization = parts[2];
  return credentials;
}

}  // namespace drover::gateway
