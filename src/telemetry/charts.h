#pragma once

// Makes a workload's charts from its series, its pods and the notes about them.

#include <functional>
#include <map>

#include "telemetry/catalogue.h"
#include "telemetry/tally.h"

namespace drover::telemetry {

/// One pod of one attempt.
struct ChartedPod {
  std::string name;
  std::string node;
  TimePoint placed_at;
  std::optional<TimePoint> started_at;
  std::optional<TimePoint> exited_at;  ///< One of several may, long before its attempt ends.
  TimePoint until;                     ///< The end of its attempt, or now.
  bool has_ended = false;

  Resources held;    ///< With no CPUs or memory unless it asked for some.
  Resources limits;  ///< Zero for none.
  double card_share = 1;
  Bytes card_memory;  ///< Its part of each card, if it asked by memory.

  std::map<std::string, std::string, std::less<>> notes;

  [[nodiscard]] Period life() const {
    return {started_at.value_or(placed_at), exited_at.value_or(until)};
  }
  [[nodiscard]] std::string_view note(std::string_view topic) const;
};

/// A workload, or a part of one.
struct Charted {
  std::map<Source, ChartedPod> pods;
  Period life;
  Duration interval{};  ///< Between samples.
  bool is_whole = true;
  bool is_inference = false;
  bool is_external = false;
  bool has_gpus = false;
  bool has_ended = false;
  std::string store_problem;
};

std::vector<MetricView> views_of(const Charted& charted);

/// SeriesStore::read, for one workload.
using SeriesReader = std::function<Result<>(std::span<const std::string_view> names,
                                            const std::function<bool(const Source&)>& is_wanted,
                                            const Steps&, const std::function<void(Track)>& take)>;

/// Adds the charts, their measurements and any warnings to a report that has its range.
Result<> make_charts(const Charted& charted, const std::vector<ChartPlan>& plans,
                     const Steps& steps, const SeriesReader& read, MetricsReport& report);

/// Why a chart has no measurement in that range; or if it has some, what they lack. `was_read` says
/// that its series have readings, though they came to no value.
std::optional<std::string> explain(const Charted& charted, const ChartPlan& plan, Period range,
                                   bool is_available, bool was_read);

}  // namespace drover::telemetry
