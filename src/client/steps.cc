// Client's calls about the steps of a job.

#include "client/asking.h"

namespace drover::client {

Result<Reply<StepList>> Client::steps(std::string_view workload, Page page,
                                      std::optional<std::int64_t> attempt) {
  return ask<StepList>(
      {.path = "/workloads/" + net::percent_encode(workload) + "/steps",
       .query = given({{"attempt", attempt ? std::to_string(*attempt) : ""}}, page)});
}

}  // namespace drover::client
