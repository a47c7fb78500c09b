#include "client/destination.h"

#include <algorithm>

#include "base/text.h"
#include "client/client.h"

namespace drover::client {
namespace {

bool is_slurms(const PoolReport& pool) {
  return pool.engine == name_of(EngineKind::slurm);
}

/// Of a script's list of partitions, the first that exists.
const QueueReport* queue_for(const WorkloadSpec& spec, const std::vector<QueueReport>& queues) {
  std::vector<std::string_view> names{spec.queue};
  if (spec.batch && spec.batch->partition) {
    const auto listed = split(*spec.batch->partition, ',');
    if (listed[0] == spec.queue) names = listed;
  }
  for (const std::string_view name : names) {
    for (const QueueReport& queue : queues) {
      if (name.empty() ? queue.is_default : queue.name == name) return &queue;
    }
  }
  return nullptr;
}

Result<bool> ask_whether_slurms(const WorkloadSpec& spec) {
  Client client = TRY(Client::connect());
  const auto reply = TRY(client.pools());
  const std::vector<PoolReport>& pools = reply->pools;
  if (std::ranges::none_of(pools, is_slurms)) return false;
  if (std::ranges::all_of(pools, is_slurms)) return true;
  std::vector<std::string> names = spec.pools;
  if (names.empty()) {
    const auto queues = TRY(client.queues());
    if (const QueueReport* queue = queue_for(spec, queues->queues)) names = queue->pools;
  }
  return !names.empty() && std::ranges::all_of(pools, [&](const PoolReport& pool) {
    return is_slurms(pool) || std::ranges::count(names, pool.name) == 0;
  });
}

}  // namespace

bool has_slurm_pool() {
  Result<Client> client = Client::connect();
  if (!client) return false;
  const auto reply = client->pools();
  return reply && std::ranges::any_of(reply->value.pools, is_slurms);
}

bool goes_to_slurm(const WorkloadSpec& spec) {
  return ask_whether_slurms(spec).value_or(false);
}

}  // namespace drover::client
