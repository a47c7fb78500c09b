#include "telemetry/charts.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "telemetry/gathering.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

using Names = std::vector<std::string_view>;

/// A reply has room for about this many values of single GPUs.
constexpr std::size_t most_gpu_values = 128'000;

struct Work {
  const ChartPlan* plan = nullptr;
  const Metric* metric = nullptr;
  std::unique_ptr<Gathering> gathering;
  bool was_read = false;
};

void add_name(Names& names, std::string_view name) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

bool is_distribution(const Metric& metric) {
  return metric.formula == Formula::percentiles || metric.formula == Formula::histogram;
}

bool takes(const Metric& metric, std::string_view name) {
  return !name.empty() &&
         (name == metric.series || (name == metric.other && metric.formula != Formula::fullness));
}

const ChartedPod* pod_of(const Charted& charted, const Source& source) {
  const auto found = charted.pods.find(source);
  return found == charted.pods.end() ? nullptr : &found->second;
}

bool is_part_of(const Charted& charted, const Source& source) {
  return source.position == Source::whole_workload ? charted.is_whole
                                                   : charted.pods.contains(source);
}

/// Model servers share the names of series, and an update may replace one with another.
bool counts_for(const ChartPlan& plan, const ChartedPod* pod) {
  if (plan.origin != origin::server) return true;
  return pod != nullptr && pod->note(series::server_kind) == plan.view;
}

Result<Outline> read_outline(const Charted& charted, const std::vector<ChartPlan>& plans,
                             const Steps& steps, const SeriesReader& read) {
  Names names;
  for (const ChartPlan& plan : plans) {
    for (const Metric& metric : plan.metrics) {
      if (is_distribution(metric)) add_name(names, metric.series);
      if (metric.formula == Formula::fullness) add_name(names, metric.other);
      if (metric.basis == Basis::card_memory) add_name(names, series::gpu_memory_total);
    }
  }
  Outline outline;
  if (names.empty()) return outline;
  TRY(read(
      names, [&](const Source& source) { return is_part_of(charted, source); },
      {steps.start, steps.step * static_cast<std::int64_t>(steps.count), 1},
      [&](const Track& track) {
        if (track.cells.empty() || track.cells[0].is_empty()) return;
        outline[{track.source, track.name}][track.label] = track.cells[0];
      }));
  return outline;
}

std::size_t room_for_gpus(const std::vector<ChartPlan>& plans, const Steps& steps) {
  std::ptrdiff_t types = 0;
  for (const ChartPlan& plan : plans) {
    types += std::ranges::count(plan.metrics, Formula::each_gpu, &Metric::formula);
  }
  const std::size_t each = std::max<std::size_t>(1, static_cast<std::size_t>(types) * steps.count);
  return std::clamp<std::size_t>(most_gpu_values / each, 8, 128);
}

/// Without the noise of arithmetic, so that two pods read 2.
double rounded(double value) {
  const std::string text = formatted("{:.12g}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Returns whether there were any.
bool add_measurements(const Work& work, const Steps& steps, MetricsReport& report) {
  const std::size_t before = report.measurements.size();
  for (Drawn& drawn : work.gathering->finish()) {
    Measurement made{work.metric->type, std::move(drawn.labels), work.plan->id,
                     std::move(drawn.title), work.plan->unit};
    for (std::size_t step = 0; step < drawn.line.size(); ++step) {
      const double value = drawn.line[step].value_or(NAN);
      if (!std::isfinite(value)) continue;
      made.values.push_back({std::min(period_of(steps, step).until, report.end), rounded(value)});
    }
    if (!made.values.empty()) report.measurements.push_back(std::move(made));
  }
  std::string warning = work.gathering->warning();
  if (!warning.empty() && std::ranges::count(report.warnings, warning) == 0) {
    report.warnings.push_back(std::move(warning));
  }
  return report.measurements.size() > before;
}

}  // namespace

Result<> make_charts(const Charted& charted, const std::vector<ChartPlan>& plans,
                     const Steps& steps, const SeriesReader& read, MetricsReport& report) {
  const Outline outline = TRY(read_outline(charted, plans, steps, read));
  const Canvas canvas{charted, steps, outline, room_for_gpus(plans, steps)};
  std::vector<Work> all;
  Names names;
  for (const ChartPlan& plan : plans) {
    const auto is_wanted = [&](const Source& source) {
      return counts_for(plan, pod_of(charted, source));
    };
    for (const Metric& metric : plan.metrics) {
      all.push_back({&plan, &metric,
                     metric.formula <= Formula::held ? gather_levels(metric, canvas)
                                                     : gather_growth(metric, canvas, is_wanted)});
      for (const std::string_view name : {metric.series, metric.other}) {
        if (takes(metric, name)) add_name(names, name);
      }
    }
  }
  const auto take = [&](const Track& track) {
    const ChartedPod* pod = pod_of(charted, track.source);
    for (Work& work : all) {
      if (!takes(*work.metric, track.name) || !counts_for(*work.plan, pod)) continue;
      work.gathering->take(track, pod);
      work.was_read = true;
    }
  };
  if (!names.empty()) {
    TRY(read(
        names, [&](const Source& source) { return is_part_of(charted, source); }, steps, take));
  }

  for (const ChartPlan& plan : plans) {
    const bool is_histogram = plan.metrics[0].formula == Formula::histogram;
    Chart chart{plan.id, std::string(plan.view), std::string(plan.title),
                is_histogram ? ChartKind::histogram : ChartKind::lines, plan.unit};
    bool was_read = false;
    for (const Work& work : all) {
      if (work.plan != &plan) continue;
      chart.types.push_back(work.metric->type);
      was_read |= work.was_read;
      // A request is no chart of usage, unless it is all that was asked for.
      const bool is_aside =
          work.metric->formula == Formula::held && plan.metrics[0].formula != Formula::held;
      chart.available |= add_measurements(work, steps, report) && !is_aside;
    }
    chart.reason = explain(charted, plan, {report.start, report.end}, chart.available, was_read);
    report.charts.push_back(std::move(chart));
  }
  return {};
}

}  // namespace drover::telemetry
