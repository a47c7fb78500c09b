#pragma once

// The hardware catalogue: sets of figures, each with one source and date.

#include <optional>
#include <string>
#include <vector>

#include "model/pool_policy.h"

namespace drover {

BOOST_DEFINE_ENUM_CLASS(HardwareKind, prices, carbon, benchmarks, power, maturity)

/// What a type of machine costs in one region.
struct MachinePrice {
  std::string machine;
  std::string architecture;  ///< Empty if it has no accelerator.
  Milli gpus;
  std::optional<double> cpus;
  std::optional<double> memory_gib;
  std::string region;
  Tier tier = Tier::on_demand;
  std::string term;  ///< Of a reservation: "1y".
  Money hourly;      ///< In its set's currency.

  static constexpr bool sparse = true;
};
DROVER_RECORD(MachinePrice, (), machine, architecture, gpus, cpus, memory_gib, region, tier, term,
              hourly)

struct GridIntensity {
  std::string region;
  double grams_per_kwh = 0;
};
DROVER_RECORD(GridIntensity, (), region, grams_per_kwh)

struct BenchmarkTime {
  std::string benchmark;
  std::string architecture;
  double gpus = 0;
  double minutes = 0;
};
DROVER_RECORD(BenchmarkTime, (), benchmark, architecture, gpus, minutes)

struct DevicePower {
  std::string architecture;
  double watts = 0;
  std::optional<double> memory_gb;
};
DROVER_RECORD(DevicePower, (), architecture, watts, memory_gb)

/// How some hardware has served. A name that is empty stands for any.
struct TrackRecord {
  std::string architecture;
  std::string provider;
  std::string region;
  std::optional<Tier> tier;
  std::optional<double> uptime;  ///< From 0 to 1.
  std::optional<double> wait_seconds;
  std::optional<double> failure_rate;  ///< The share of attempts that the hardware ended.
  std::optional<double> hours;         ///< GPU-hours, or CPU-hours where there are no GPUs.

  static constexpr bool sparse = true;
};
DROVER_RECORD(TrackRecord, (), architecture, provider, region, tier, uptime, wait_seconds,
              failure_rate, hours)

struct HardwareSetSummary {
  std::string name;
  HardwareKind kind = HardwareKind::prices;
  std::string provider;
  std::string currency;
  std::string source;
  std::string date;  ///< "2024", "2026-07" or "2026-07-15"; empty if it is not known.
  std::int64_t figures = 0;
  std::optional<TimePoint> imported_at;  ///< None for one that is shipped.
  std::vector<std::string> notes;        ///< What the import left out.
};
DROVER_RECORD(HardwareSetSummary, (), name, kind, provider, currency, source, date, figures,
              imported_at, notes)

/// Only the list of its kind has items.
struct HardwareSet : HardwareSetSummary {
  std::vector<MachinePrice> prices;
  std::vector<GridIntensity> carbon;
  std::vector<BenchmarkTime> benchmarks;
  std::vector<DevicePower> power;
  std::vector<TrackRecord> maturity;

  [[nodiscard]] std::int64_t size() const {
    return std::ssize(prices) + std::ssize(carbon) + std::ssize(benchmarks) + std::ssize(power) +
           std::ssize(maturity);
  }
};
DROVER_RECORD(HardwareSet, (HardwareSetSummary), prices, carbon, benchmarks, power, maturity)

struct HardwareList {
  std::vector<HardwareSetSummary> hardware;
  std::int64_t total = 0;
};
DROVER_RECORD(HardwareList, (), hardware, total)

/// How long one completed run of a profile took.
struct MeasuredRun {
  std::string benchmark;  ///< The profile's name.
  std::string project;
  std::string pool;
  Milli gpus;  ///< Of all its pods, as are the CPUs.
  Milli cpus;
  Duration run_time{};
  TimePoint at;
};

}  // namespace drover
