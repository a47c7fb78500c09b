#include "api/newcomers.h"

#include <algorithm>

#include "base/text.h"
#include "model/roles.h"

namespace drover::api {

std::string source_of(const Call& call) {
  const net::Request& request = call.exchange.request();
  return request.peer_uid ? formatted("uid {}", *request.peer_uid) : to_hex(request.peer_network);
}

Result<> check_unexpected(const Call& call, const std::string& name) {
  const auto organization = call.services.control.organization();
  const auto config = call.services.control.config();
  const auto has_user = [&](const QueueConfig& queue) {
    return std::ranges::count(queue.users, name) > 0;
  };
  if (!highest_role(*organization, name) && std::ranges::none_of(config->queues, has_user)) {
    return {};
  }
  return fail_field("name", quote(name) + " is taken", "choose another name", ErrorCode::Conflict);
}

}  // namespace drover::api
