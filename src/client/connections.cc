#include "client/connections.h"

#include "client/asking.h"

namespace drover::client {

Result<Reply<ConnectionList>> list_connections(Client& client, const std::string& workload) {
  return client.ask<ConnectionList>(
      {.path = "/connections", .query = given({{"workload", workload}}, {largest_page})});
}

Result<Reply<TicketReport>> create_ticket(Client& client, const TicketRequest& request) {
  return client.ask<TicketReport>(
      {.method = "POST", .path = "/me/tickets", .json = to_json(request)});
}

}  // namespace drover::client
