#include "model/destination.h"

#include <algorithm>

#include "base/text.h"

namespace drover {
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

}  // namespace

bool has_slurm_pool(const std::vector<PoolReport>& pools) {
  return std::ranges::any_of(pools, is_slurms);
}

bool goes_to_slurm(const WorkloadSpec& spec, const std::vector<PoolReport>& pools,
                   const std::vector<QueueReport>& queues) {
  if (!has_slurm_pool(pools)) return false;
  if (std::ranges::all_of(pools, is_slurms)) return true;
  std::vector<std::string> names = spec.pools;
  if (const QueueReport* queue = queue_for(spec, queues); queue != nullptr && names.empty()) {
    names = queue->pools;
  }
  return !names.empty() && std::ranges::all_of(pools, [&](const PoolReport& pool) {
    return is_slurms(pool) || std::ranges::count(names, pool.name) == 0;
  });
}

}  // namespace drover
