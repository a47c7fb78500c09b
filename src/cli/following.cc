#include "cli/following.h"

#include <algorithm>
#include <thread>

#include "cli/console.h"

namespace drover::cli {

void outlast_restarts(client::Client& client, net::Deadline deadline) {
  client.outlast_restarts(
      [] { note("the server has gone; workloads go on, and so will this when it is back"); },
      deadline);
}

bool is_settled(const WorkloadReport& workload) {
  return has_ended(workload.phase) || workload.phase == Phase::Debugging || workload.deleted_at;
}

Result<client::WorkloadReply> wait_until(
    client::Client& client, client::WorkloadReply workload,
    const std::function<bool(const WorkloadReport&)>& satisfied, Duration longest_request,
    net::Deadline deadline) {
  // The server may answer at once for a reason that is not the one awaited.
  constexpr Duration least_interval = 20ms;
  net::Deadline next_request;
  while (!satisfied(workload.value) && net::Clock::now() < deadline) {
    std::this_thread::sleep_until(next_request);
    next_request = net::Clock::now() + least_interval;
    const auto left = std::chrono::ceil<Duration>(deadline - net::Clock::now());
    workload = TRY(
        client.wait(client::reference_to(workload.value), std::clamp(left, 1ms, longest_request)));
  }
  return workload;
}

Result<> for_each_run(const WorkloadReport& workload,
                      const std::function<Result<bool>(const std::string&)>& visit) {
  if (workload.runs && workload.type == WorkloadType::inference) {
    // A replica has no end after which the next could have its turn.
    const std::int64_t first = workload.pods.empty() ? 0 : workload.pods[0].index.value_or(0);
    if (workload.runs->total > 1) {
      note(formatted("following replica {0}_{1} of {2}; `drover logs -f {0}_N` follows another",
                     workload.id, first, workload.runs->total));
    }
    TRY(visit(formatted("{}_{}", workload.id, first)));
    return {};
  }
  if (!workload.runs || !workload.array) {
    TRY(visit(client::reference_to(workload)));
    return {};
  }
  const Array& array = *workload.array;
  for (std::int64_t position = 0; position < array.size(); ++position) {
    if (!TRY(visit(formatted("{}_{}", workload.id, array.index_at(position))))) break;
  }
  return {};
}

Result<> for_each_started_run(client::Client& client, const WorkloadReport& array,
                              const std::function<Result<bool>(const std::string&)>& visit) {
  std::optional<std::int64_t> last;
  for (client::Page page{client::largest_page};; page.offset += client::largest_page) {
    const auto reply = TRY(client.pods(std::to_string(array.id), page));
    for (const PodReport& pod : reply->pods) {
      if (pod.index <= last) continue;  // Each attempt has a pod.
      last = pod.index;
      if (!TRY(visit(formatted("{}_{}", array.id, *last)))) return {};
    }
    if (std::ssize(reply->pods) < client::largest_page) return {};
  }
}

bool means_no_log(const Error& error) {
  return error.code == ErrorCode::NotFound || error.code == ErrorCode::Conflict;
}

}  // namespace drover::cli
