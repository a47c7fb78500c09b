#pragma once

#include "client/client.h"
#include "model/connection_report.h"

namespace drover::client {

/// With no `workload`, all that the caller may open.
Result<Reply<ConnectionList>> list_connections(Client& client, const std::string& workload);

Result<Reply<TicketReport>> create_ticket(Client& client, const TicketRequest& request);

}  // namespace drover::client
