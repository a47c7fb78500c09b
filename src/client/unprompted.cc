#include "client/unprompted.h"

#include "base/environment.h"
#include "base/unix_socket.h"
#include "client/saved_login.h"
#include "client/ssh/places.h"

namespace drover::client {
namespace {

/// The host that find_server would go to by ssh, if any.
Result<std::optional<SshTarget>> ssh_target_in_force() {
  if (const std::string url = variable("DROVER_URL"); !url.empty()) {
    return TRY(parse_address(url)).ssh;
  }
  if (!variable("DROVER_HOME").empty()) return std::nullopt;
  const auto login = TRY(SavedLogin::load());
  if (!login) return std::nullopt;
  return TRY(login->address()).ssh;
}

}  // namespace

Result<Client> connect_unprompted() {
  if (const auto target = TRY(ssh_target_in_force())) {
    const ssh::Places places = TRY(ssh::Places::of(*target));
    if (const auto carrier = connect_unix(places.carrier); !carrier) return fail(carrier.error());
  }
  return Client::connect();
}

}  // namespace drover::client
