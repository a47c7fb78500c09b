#include "gateway/tickets.h"

#include "auth/vault.h"
#include "base/text.h"

namespace drover::gateway {
namespace {

std::string context_of(std::string_view label) {
  return formatted("gateway cookie of {}", label);
}

}  // namespace

std::string Tickets::issue(const std::string& user, const std::string& label,
                           auth::Credentials credentials, TimePoint at) {
  return unused_.issue({user, label, std::move(credentials), at + ticket_lifetime}, at);
}

std::optional<auth::Credentials> Tickets::redeem(std::string_view secret, std::string_view label,
                                                 TimePoint at) {
  std::optional<Ticket> ticket = unused_.redeem(secret, at);
  if (!ticket || ticket->label != label) return {};
  return std::move(ticket->credentials);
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
