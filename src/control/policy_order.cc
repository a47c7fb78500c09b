#include "control/policy_order.h"

#include <algorithm>

#include "base/text.h"
#include "model/partitions.h"
#include "model/queue_rules.h"

namespace drover::control {

Result<std::optional<PoolOrder>> follow_policies(Pools& pools, WorkloadSpec spec,
                                                 const QueueConfig& queue, const Owner& owner,
                                                 const Config& config,
                                                 const Organization& organization,
                                                 const OrderPools& order_pools) {
  // A price is for the size that the queue's defaults give. Its refusals come later.
  spec.resources.licenses.clear();
  if (!apply_queue_rules(spec, owner.name, config, organization)) spec.queue = queue.name;
  std::vector<std::string> names(pools.size());
  std::ranges::transform(pools, names.begin(), &PoolConfig::name);
  std::optional<PoolOrder> order = TRY(order_pools(spec, names));
  if (!order) return order;
  pools.clear();
  for (const std::string& name : order->pools) pools.push_back(pool_named(name, config));
  return order;
}

std::string explain_order(const PoolOrder& order, const Pools& kept, const Config& config) {
  std::string why = order.why;
  for (const std::string& name : order.pools) {
    const PoolConfig* pool = pool_named(name, config);
    if (std::ranges::count(kept, pool) > 0) continue;
    why += formatted(". Pool {} is left out, since {}", name,
                     is_of_kubernetes(*pool) == is_of_kubernetes(*kept[0])
                         ? "it cannot run this workload, or cannot share its files"
                         : "a workload cannot move between Kubernetes and other engines, and this "
                           "one goes to pool " +
                               kept[0]->name);
  }
  return why;
}

}  // namespace drover::control
