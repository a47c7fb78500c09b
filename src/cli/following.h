#pragma once

// What the commands that stay with a workload have in common.

#include "client/client.h"

namespace drover::cli {

/// Makes `client` wait for a server that goes away, and say so once.
void outlast_restarts(client::Client& client, net::Deadline deadline = net::never);

/// Whether nothing more happens to it until somebody asks.
bool is_settled(const WorkloadReport& workload);

/// Asks until `satisfied` holds of the workload, or `deadline` has passed.
Result<client::WorkloadReply> wait_until(
    client::Client& client, client::WorkloadReply workload,
    const std::function<bool(const WorkloadReport&)>& satisfied, Duration longest_request,
    net::Deadline deadline = net::never);

/// Calls `visit` with the reference to each run in index order, or to the workload itself if it is
/// not a whole array. Stops when `visit` gives false.
Result<> for_each_run(const WorkloadReport& workload,
                      const std::function<Result<bool>(const std::string&)>& visit);

/// Whether the error only says that an attempt left no log.
bool means_no_log(const Error& error);

/// As for_each_run, for those of an array's runs that have had a pod.
Result<> for_each_started_run(client::Client& client, const WorkloadReport& array,
                              const std::function<Result<bool>(const std::string&)>& visit);

}  // namespace drover::cli
