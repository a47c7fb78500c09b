#include "client/metrics.h"

#include "client/asking.h"

namespace drover::client {

Result<Reply<MetricsReport>> metrics(Client& client, std::string_view workload, net::Fields query) {
  return client.ask<MetricsReport>(
      {.path = formatted("/workloads/{}/metrics", net::percent_encode(workload)),
       .query = given(std::move(query))});
}

Result<Reply<TopList>> top(Client& client, net::Fields query, Page page) {
  return client.ask<TopList>({.path = "/top", .query = given(std::move(query), page)});
}

}  // namespace drover::client
