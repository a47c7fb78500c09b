#pragma once

#include "client/client.h"
#include "model/metrics_report.h"

namespace drover::client {

// A parameter of the query that is empty is left out.

Result<Reply<MetricsReport>> metrics(Client& client, std::string_view workload, net::Fields query);
Result<Reply<TopList>> top(Client& client, net::Fields query, Page page);

}  // namespace drover::client
