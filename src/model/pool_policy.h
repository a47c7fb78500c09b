#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/money.h"

namespace drover {

BOOST_DEFINE_ENUM_CLASS(Tier, on_demand, spot, reserved)

/// What a pool is, in the terms of the hardware catalogue. What it leaves out is looked up there.
struct PoolHardware {
  std::string architecture;  ///< By default its GPUs' model.
  std::string provider;
  std::string region;
  std::optional<Tier> tier;
  std::optional<double> gpu_watts;
  std::optional<double> cpu_watts;         ///< Of one CPU.
  std::optional<double> carbon_intensity;  ///< Grams of CO2 for a kWh.

  static constexpr bool sparse = true;
};
DROVER_RECORD(PoolHardware, (), architecture, provider, region, tier, gpu_watts, cpu_watts,
              carbon_intensity)

BOOST_DEFINE_ENUM_CLASS(Objective, cheapest, fastest, best_value, greenest)

/// Which pools work may use, and in which order: by `objective`, or else as `pools` lists them.
struct PoolPolicy {
  std::optional<Objective> objective;
  std::vector<std::string> pools;
  std::string benchmark;  ///< By which performance is judged.

  std::vector<std::string> architectures;
  std::vector<std::string> providers;
  std::vector<std::string> regions;
  std::vector<Tier> tiers;
  std::optional<Money> max_price;  ///< For an hour of one run.
  std::optional<double> max_carbon_intensity;
  std::optional<double> min_performance;
  std::optional<double> min_maturity;

  std::optional<Duration> patience;  ///< For a cluster's own queue, before another pool is tried.

  static constexpr bool sparse = true;
};
DROVER_RECORD(PoolPolicy, (), objective, pools, benchmark, architectures, providers, regions, tiers,
              max_price, max_carbon_intensity, min_performance, min_maturity, patience)

inline constexpr Duration default_patience = std::chrono::minutes(10);

/// Refuses one that says nothing or makes no sense, by its field under `policy`.
Result<> check_policy(const PoolPolicy& policy);
Result<> check_policy_pools(const PoolPolicy& policy, const std::vector<std::string>& known);

/// "greenest; tier on-demand; at most 120 an hour". Empty if it neither orders nor constrains.
std::string describe(const PoolPolicy& policy);

}  // namespace drover
