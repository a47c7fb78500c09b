#include "model/queue_defaults.h"

#include <algorithm>

#include "model/partitions.h"

namespace drover {
namespace {

std::int64_t in_proportion(Milli gpus, std::int64_t each, std::int64_t least, std::int64_t most) {
  const __int128 product = static_cast<__int128>(each) * gpus.count / 1000;
  return static_cast<std::int64_t>(std::clamp<__int128>(product, least, most));
}

}  // namespace

std::optional<Milli> gpus_of_pod(const ResourceRequest& pod, const WorkloadSpec& spec,
                                 const QueueConfig& queue, const Config& config) {
  const GpuSlice slice = pod.slice();
  if (slice.memory == Bytes{}) return pod.counted().gpus;
  const std::vector<std::string>& names = spec.pools.empty() ? queue.pools : spec.pools;
  std::optional<Bytes> card;
  for (const PoolConfig& pool : config.pools) {
    if (pool.gpus == 0 || (!names.empty() && std::ranges::count(names, pool.name) == 0)) continue;
    if (is_remote(pool)) continue;  // A cluster gives only whole cards.
    if (!pool.gpu_memory) return std::nullopt;
    card = std::min(card.value_or(*pool.gpu_memory), *pool.gpu_memory);
  }
  if (!card) return std::nullopt;
  const __int128 asked = std::min(slice.memory, *card).count;
  return Milli{slice.cards *
               static_cast<std::int64_t>((asked * 1000 + card->count - 1) / card->count)};
}

Milli cpus_for(Milli gpus, Milli each) {
  return {in_proportion(gpus, each.count, 10, whole(1'000'000).count)};
}

Milli most_cpus_for(Milli gpus, Milli each) {
  return std::max(cpus_for(gpus, each), whole(1));
}

Bytes memory_for(Milli gpus, Bytes each) {
  return {in_proportion(gpus, each.count, mebibytes(1).count, 1LL << 60)};
}

void fill_queue_defaults(WorkloadSpec& spec, const QueueConfig& queue, const Config& config) {
  if (!spec.time_limit) spec.time_limit = queue.max_time;
  if (spec.resources.exclusive) return;
  const auto fill = [&](ResourceRequest& pod) {
    const std::optional<Milli> known = gpus_of_pod(pod, spec, queue, config);
    const Milli gpus = known.value_or(whole(pod.slice().cards));
    if (gpus == Milli{}) return;
    if (known && !pod.cpus && queue.default_cpus_per_gpu) {
      const Milli usual = cpus_for(gpus, *queue.default_cpus_per_gpu);
      pod.cpus = std::min(usual, pod.cpu_limit.value_or(usual));
    }
    if (known && !pod.memory && queue.default_memory_per_gpu) {
      const Bytes usual = memory_for(gpus, *queue.default_memory_per_gpu);
      pod.memory = std::min(usual, pod.memory_limit.value_or(usual));
    }
    if (pod.burstable && !pod.cpu_limit && queue.max_cpus_per_gpu) {
      pod.cpu_limit = most_cpus_for(gpus, *queue.max_cpus_per_gpu);
    }
    if (pod.burstable && !pod.memory_limit && queue.max_memory_per_gpu) {
      pod.memory_limit = memory_for(gpus, *queue.max_memory_per_gpu);
    }
  };
  fill(spec.resources);
  if (!spec.distributed) return;
  for (PodRole& role : spec.distributed->roles) {
    if (role.resources) fill(*role.resources);
  }
}

WorkloadSpec without_queue_defaults(WorkloadSpec spec, const Config& config) {
  const auto queue = std::ranges::find(config.queues, spec.queue, &QueueConfig::name);
  if (queue == config.queues.end()) return spec;
  WorkloadSpec filled{.resources = spec.resources, .pools = spec.pools};
  filled.resources.cpus.reset();
  filled.resources.memory.reset();
  filled.resources.cpu_limit.reset();
  filled.resources.memory_limit.reset();
  fill_queue_defaults(filled, *queue, config);

  const bool script_gave_time = spec.batch && spec.batch->time_limit_seconds;
  if (spec.time_limit == filled.time_limit && !script_gave_time) spec.time_limit.reset();
  const bool script_gave_cpus = spec.batch && (spec.batch->cpus_per_task || spec.batch->ntasks ||
                                               spec.batch->ntasks_per_node);
  if (spec.resources.cpus == filled.resources.cpus && !script_gave_cpus) {
    spec.resources.cpus.reset();
  }
  if (spec.resources.memory == filled.resources.memory) spec.resources.memory.reset();
  if (spec.resources.cpu_limit == filled.resources.cpu_limit) spec.resources.cpu_limit.reset();
  if (spec.resources.memory_limit == filled.resources.memory_limit) {
    spec.resources.memory_limit.reset();
  }
  return spec;
}

}  // namespace drover
