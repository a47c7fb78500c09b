// The calls that hold, signal and list runs.

#include "base/random.h"
#include "client/asking.h"
#include "model/attempt_report.h"
#include "model/signal_request.h"

namespace drover::client {
namespace {

Call post_to(std::string_view workload, std::string_view verb, net::Fields query = {},
             std::string json = {}) {
  return {.method = "POST",
          .path = formatted("/workloads/{}/{}", net::percent_encode(workload), verb),
          .query = std::move(query),
          .json = std::move(json),
          .idempotency_key = new_uuid()};
}

}  // namespace

Result<WorkloadReply> Client::hold(std::string_view workload) {
  return ask<WorkloadReport>(post_to(workload, "hold"));
}

Result<WorkloadReply> Client::release(std::string_view workload) {
  return ask<WorkloadReport>(post_to(workload, "release"));
}

Result<WorkloadReply> Client::restart_held(std::string_view workload) {
  return ask<WorkloadReport>(post_to(workload, "restart", {{"hold", "true"}}));
}

Result<WorkloadReply> Client::stop_waiting(std::string_view workload) {
  return ask<WorkloadReport>(post_to(workload, "stop", {{"waitingOnly", "true"}}));
}

Result<WorkloadReply> Client::signal(std::string_view workload, const std::string& name,
                                     SignalTarget to) {
  return ask<WorkloadReport>(post_to(workload, "signal", {}, to_json(SignalRequest{name, to})));
}

Result<Reply<AttemptList>> Client::attempts(const AttemptQuery& query) {
  net::Fields parameters{{"live", query.live ? "true" : ""},
                         {"since", query.since ? format_time(*query.since) : ""},
                         {"earlier", query.earlier ? "true" : ""},
                         {"steps", query.steps ? "true" : ""},
                         {"after", query.after}};
  for (const auto& workload : query.workloads) parameters.emplace_back("workload", workload);
  for (const auto& filter : query.filters) parameters.emplace_back("filterBy", filter);
  return ask<AttemptList>({.path = "/attempts", .query = given(std::move(parameters))});
}

}  // namespace drover::client
