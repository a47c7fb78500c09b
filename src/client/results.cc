#include "client/results.h"

#include "client/asking.h"

namespace drover::client {
namespace {

Call call_for(std::string_view workload, const ResultQuery& query, ResultFormat format) {
  Call call{.path = formatted("/workloads/{}/results", net::percent_encode(workload)),
            .query = given({{"phase", query.phase},
                            {"sortBy", query.sort_by},
                            {"sortOrder", query.descending ? "desc" : ""}},
                           query.page)};
  if (format == ResultFormat::csv) {
    call.path += ".csv";
    return call;
  }
  if (!query.with_statistics) call.query.emplace_back("statistics", "false");
  for (const std::string& name : query.described) call.query.emplace_back("result", name);
  return call;
}

}  // namespace

Result<Reply<SweepResults>> get_results(Client& client, std::string_view workload,
                                        const ResultQuery& query) {
  return client.ask<SweepResults>(call_for(workload, query, ResultFormat::json));
}

Result<> export_results(Client& client, std::string_view workload, ResultQuery query,
                        ResultFormat format, const net::BodySink& sink) {
  if (!query.page.limit) query.page.limit = INT64_MAX;
  return client.download(call_for(workload, query, format), sink);
}

}  // namespace drover::client
