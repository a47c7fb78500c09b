#pragma once

// What `drover advise` asks and is told. docs/advice.md has the formulas.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/pool_policy.h"

namespace drover {

inline constexpr std::string_view credits = "credits";

struct JobShape {
  Milli gpus;  ///< Of each node, as are the CPUs and the memory.
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::optional<Bytes> gpu_memory;  ///< That each GPU must have.
  int nodes = 1;
  std::int64_t runs = 1;
  std::optional<Duration> time;  ///< Of one run,
  std::string time_on;           ///< on this pool or architecture; empty for the same on all.
};
DROVER_RECORD(JobShape, (), gpus, cpus, memory, gpu_memory, nodes, runs, time, time_on)

struct ScoreWeights {
  double performance = 1;
  double maturity = 1;
  double value = 1;
  double sustainability = 1;
};
DROVER_RECORD(ScoreWeights, (), performance, maturity, value, sustainability)

/// With no objective, options are ranked by their weighted scores.
struct AdviceRequest : PoolPolicy {
  JobShape job;
  std::string project;  ///< Whose measurements count.
  std::string queue;    ///< Whose pools and price factor count.
  bool pools_only = false;
  bool clean_only = false;
  bool pareto_only = false;
  ScoreWeights weights;
  std::string currency = "USD";         ///< That of `rates`, and of `max_price` beside a catalogue.
  std::map<std::string, double> rates;  ///< What one unit of each other currency is worth.
  std::int64_t limit = 15;              ///< Options of each ranking; 0 for all.
};
DROVER_RECORD(AdviceRequest, (PoolPolicy), job, project, queue, pools_only, clean_only, pareto_only,
              weights, currency, rates, limit)

struct Citation {
  std::string source;
  std::string date;  ///< Empty if it is not known.

  bool operator==(const Citation&) const = default;
};
DROVER_RECORD(Citation, (), source, date)

struct Provenance {
  std::vector<Citation> sources;
  std::string note;  ///< How it was reached, or why there is no data.
};
DROVER_RECORD(Provenance, (), sources, note)

struct Figure : Provenance {
  std::optional<double> value;
};
DROVER_RECORD(Figure, (Provenance), value)

struct MoneyFigure : Provenance {
  Money value;
};
DROVER_RECORD(MoneyFigure, (Provenance), value)

/// Each is from 0 to 100, or has no data.
struct OptionScores {
  std::optional<double> performance;
  std::optional<double> maturity;
  std::optional<double> value;
  std::optional<double> sustainability;
  std::optional<double> overall;
};
DROVER_RECORD(OptionScores, (), performance, maturity, value, sustainability, overall)

struct HardwareOption {
  std::optional<int> rank;  ///< None if it lacks what the ranking goes by.
  std::string pool;         ///< Empty for one of the catalogue.
  std::string architecture;
  std::string provider;
  std::string region;
  Tier tier = Tier::on_demand;
  std::string term;
  std::string machine;
  std::int64_t machines = 0;
  std::string currency;

  MoneyFigure price;         ///< For an hour of one run.
  Figure speed;              ///< Only its ratio to another option's has a meaning.
  bool other_scale = false;  ///< The speed was compared at a size that is not the job's.
  Figure watts;
  Figure carbon_intensity;
  Figure maturity;
  bool clean = false;
  std::optional<double> co2_grams_per_hour;

  Figure seconds;  ///< Of one run. The cost and the CO2 are of all runs.
  std::optional<Money> cost;
  std::optional<double> co2_grams;

  OptionScores scores;
  std::optional<bool> pareto;  ///< None if it lacks what the front goes by.
};
DROVER_RECORD(HardwareOption, (), rank, pool, architecture, provider, region, tier, term, machine,
              machines, currency, price, speed, other_scale, watts, carbon_intensity, maturity,
              clean, co2_grams_per_hour, seconds, cost, co2_grams, scores, pareto)

/// Options that can be compared with each other, the best first.
struct OptionRanking {
  std::string currency;  ///< Empty if it spans several, which the ranking then does not depend on.
  std::string ranked_by;
  std::vector<HardwareOption> options;
  std::int64_t total = 0;
  std::int64_t unranked = 0;
};
DROVER_RECORD(OptionRanking, (), currency, ranked_by, options, total, unranked)

struct HardwareAdvice {
  AdviceRequest request;
  TimePoint created_at;
  std::vector<OptionRanking> rankings;
  std::vector<std::string> notes;
};
DROVER_RECORD(HardwareAdvice, (), request, created_at, rankings, notes)

}  // namespace drover
