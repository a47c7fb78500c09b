#include "control/quote.h"

#include "billing/prices.h"
#include "control/jobs.h"
#include "model/serving.h"

namespace drover::control {

Quote quote_for(const WorkloadHeader& header, const Config& config,
                const scheduler::Cluster& cluster) {
  Quote quote;
  if (!billing::has_prices(config)) return quote;
  const scheduler::Request request = job_of(header).request;
  for (const std::size_t number : cluster.pools_for(request)) {
    if (!cluster.may_hold(request, number)) continue;
    const scheduler::Pool& pool = cluster.pools()[number];
    const Money rate = billing::hourly_rate(config, pool.name, header.queue,
                                            scheduler::to_resources(pool.amount_for(request)));
    quote.hourly = std::max(quote.hourly, rate);
    if (rate == Money{}) quote.free_pools.push_back(pool.name);
  }
  return quote;
}

std::optional<Money> most_cost(const WorkloadHeader& header, Duration grace_period, Money hourly) {
  if (hourly == Money{}) return Money{};
  if (!header.time_limit || has_replicas(header)) return std::nullopt;
  return billing::cost_of(hourly, *header.time_limit + grace_period,
                          header.run_count() * (header.retries + 1));
}

}  // namespace drover::control
