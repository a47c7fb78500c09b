#include "api/evidence.h"

#include <algorithm>

#include "assets/hardware_catalogue.h"
#include "base/text.h"
#include "billing/prices.h"
#include "model/partitions.h"
#include "store/hardware.h"
#include "store/profiles.h"

namespace drover::api {
namespace {

/// What a pool's nodes tell.
struct Survey {
  std::string model;  ///< Empty unless all its GPUs are alike.
  bool is_mixed = false;
  std::int64_t nodes = 0;
  std::int64_t pods = 0;  ///< Of the job, that it could hold if it were empty.
};

std::int64_t pods_within(const Resources& room, const Resources& pod) {
  std::int64_t most = INT32_MAX;
  if (pod.gpus.count > 0) most = std::min(most, room.gpus.count / pod.gpus.count);
  if (pod.cpus.count > 0) most = std::min(most, room.cpus.count / pod.cpus.count);
  if (pod.memory.count > 0) most = std::min(most, room.memory.count / pod.memory.count);
  return most;
}

std::map<std::string, Survey> survey(const control::State& state, const JobShape& job,
                                     const Resources& pod) {
  std::map<std::string, Survey> surveys;
  const scheduler::Cluster& cluster = state.scheduler().world().cluster();
  for (const scheduler::Pool& pool : cluster.pools()) {
    Survey& seen = surveys[pool.name];
    for (const std::size_t host : pool.hosts) {
      const Node& node = cluster.nodes()[host];
      ++seen.nodes;
      const bool is_too_small = !node.gpus.empty() && node.gpus[0].memory > Bytes{} &&
                                job.gpu_memory > node.gpus[0].memory;
      if (!is_too_small) seen.pods += pods_within(node.capacity(), pod);
      for (const Gpu& gpu : node.gpus) {
        seen.is_mixed |= !seen.model.empty() && seen.model != gpu.model;
        seen.model = gpu.model;
      }
    }
    if (seen.is_mixed) seen.model.clear();
  }
  return surveys;
}

std::string date_of(TimePoint time) {
  return format_time(time).substr(0, 10);
}

}  // namespace

Result<std::vector<advisor::Pool>> describe_pools(Services& services,
                                                  const std::vector<std::string>& names,
                                                  const JobShape& job, const std::string& queue,
                                                  bool with_history) {
  const auto config = services.control.config();
  const Resources pod{job.gpus, job.cpus.value_or(whole(1)), job.memory.value_or(Bytes{})};
  auto surveys =
      services.control.ask([&](const control::State& state) { return survey(state, job, pod); });
  std::map<std::string, store::PoolHistory> histories;
  if (with_history) {
    histories = TRY(services.store.read(
        [](store::Database& database) { return store::pool_histories(database); }));
  }
  std::vector<advisor::Pool> pools;
  pools.reserve(names.size());
  for (const std::string& name : names) {
    const PoolConfig* configured = pool_named(name, *config);
    if (configured == nullptr) continue;
    const Money rate = billing::hourly_rate(*config, name, queue, pod);
    advisor::Pool pool{name, configured->hardware, billing::cost_of(rate, 1h, job.nodes)};
    const Survey& seen = surveys[name];
    std::string& architecture = pool.hardware.architecture;
    if (architecture.empty()) architecture = configured->gpu_model;
    if (architecture.empty()) architecture = seen.model;
    // A shared cluster may grow, but hardly by nodes of another kind.
    if (seen.nodes > 0 && seen.pods < (configured->is_shared() ? 1 : job.nodes)) {
      pool.misfit = "too small for the job";
    }
    if (const auto history = histories.find(name); history != histories.end()) {
      pool.history = history->second.record;
      pool.history_date = date_of(history->second.latest);
    }
    pools.push_back(std::move(pool));
  }
  return pools;
}

Result<advisor::Evidence> gather_evidence(Services& services, const std::string& project,
                                          bool with_prices) {
  advisor::Evidence evidence{.today = date_of(now())};
  evidence.catalogue = TRY(assets::HardwareCatalogue(services.store).load(with_prices));
  if (project.empty()) return evidence;
  evidence.measurements = TRY(services.store.read(
      [&](store::Database& database) { return store::list_measurements(database, project); }));
  return evidence;
}

Result<advisor::PoolRanking> rank_pools(Services& services, const PoolPolicy& policy,
                                        const WorkloadSpec& spec,
                                        const std::vector<std::string>& candidates) {
  const JobShape job = advisor::shape_of(spec);
  const advisor::Evidence evidence = TRY(gather_evidence(services, spec.project, false));
  const auto rank = [&](const PoolPolicy& rules,
                        const std::vector<std::string>& names) -> Result<advisor::PoolRanking> {
    const auto pools =
        TRY(describe_pools(services, names, job, spec.queue, rules.min_maturity.has_value()));
    return advisor::order_pools(rules, job, pools, evidence);
  };
  if (!policy.min_performance) return rank(policy, candidates);

  // Performance is relative, so a slow pool would score 100 if it were named alone.
  const auto config = services.control.config();
  const QueueConfig* queue = queue_named(spec.queue, *config);
  std::vector<std::string> rivals = candidates;
  for (const PoolConfig& pool : config->pools) {
    if (std::ranges::count(rivals, pool.name) > 0) continue;
    if (queue == nullptr || reaches(*queue, pool.name)) rivals.push_back(pool.name);
  }
  advisor::PoolRanking ranking = TRY(rank(policy, rivals));
  std::erase_if(ranking.pools,
                [&](const std::string& name) { return std::ranges::count(candidates, name) == 0; });
  ranking.why.pop_back();  // Its full stop.
  if (!ranking.pools.empty()) {
    if (rivals != candidates) ranking.why += "; it is kept to " + join(ranking.pools, ", ");
    return ranking;
  }
  return fail(ErrorCode::Invalid,
              formatted("the policy leaves no pool of {}. {}", join(candidates, ", "), ranking.why),
              "ask an administrator to change the policy");
}

}  // namespace drover::api
