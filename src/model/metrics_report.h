#pragma once

// What the routes of metrics take and answer. docs/metrics.md has the types and the charts.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"

namespace drover {

inline constexpr std::int64_t usual_sample_count = 20;
inline constexpr std::int64_t largest_sample_count = 1000;

/// A `ratio` is 1 where a `percent` is 100.
BOOST_DEFINE_ENUM_CLASS(MetricUnit, percent, ratio, cores, gpus, bytes, bytes_per_second, watts,
                        pods, replicas, requests, requests_per_second, tokens, tokens_per_second,
                        per_second, seconds, milliseconds)

struct MetricValue {
  TimePoint timestamp;  ///< The end of its step.
  double value = 0;
};
DROVER_RECORD(MetricValue, (), timestamp, value)

/// One line of a chart, or one bucket of a histogram. A step with no reading has no value.
struct Measurement {
  std::string type;
  std::map<std::string, std::string> labels;
  std::string chart;
  std::string title;  ///< For a legend.
  MetricUnit unit = MetricUnit::percent;
  std::vector<MetricValue> values;
};
DROVER_RECORD(Measurement, (), type, labels, chart, title, unit, values)

/// A histogram's measurements have one value each: how many, in the whole range, took no more
/// seconds than the label `le`.
BOOST_DEFINE_ENUM_CLASS(ChartKind, lines, histogram)

struct Chart {
  std::string id;
  std::string view;
  std::string title;
  ChartKind kind = ChartKind::lines;
  MetricUnit unit = MetricUnit::percent;
  std::vector<std::string> types;
  bool available = false;
  std::optional<std::string> reason;  ///< Why it is not available, or what it lacks.
};
DROVER_RECORD(Chart, (), id, view, title, kind, unit, types, available, reason)

struct MetricView {
  std::string name;
  std::string title;
  bool applies = false;
};
DROVER_RECORD(MetricView, (), name, title, applies)

struct MetricsReport {
  std::string workload;  ///< "12" or "12_3".
  std::string name;
  Phase phase = Phase::Creating;
  std::string element;
  TimePoint start;
  TimePoint end;
  double step_seconds = 0;
  std::vector<MetricView> views;  ///< All that there are.
  std::vector<Chart> charts;      ///< Those that were asked for.
  std::vector<Measurement> measurements;
  std::vector<std::string> warnings;
};
DROVER_RECORD(MetricsReport, (), workload, name, phase, element, start, end, step_seconds, views,
              charts, measurements, warnings)

/// What a workload's pods hold, and use by their latest samples. What nothing measures is null.
struct TopEntry {
  std::int64_t id = 0;
  std::string name;
  WorkloadType type = WorkloadType::batch;
  std::string project;
  std::string user;
  Phase phase = Phase::Running;
  std::int64_t pods = 0;
  Resources allocated;
  std::optional<double> cpus;
  std::optional<Bytes> memory;
  std::optional<double> gpu_utilization;  ///< Percent: the mean over its cards.
  std::optional<Bytes> gpu_memory;
  std::optional<Bytes> gpu_memory_allocated;
  std::optional<double> watts;
  std::optional<int> idle_gpus;
};
DROVER_RECORD(TopEntry, (), id, name, type, project, user, phase, pods, allocated, cpus, memory,
              gpu_utilization, gpu_memory, gpu_memory_allocated, watts, idle_gpus)

struct TopList {
  std::vector<TopEntry> workloads;
  std::int64_t total = 0;
};
DROVER_RECORD(TopList, (), workloads, total)

}  // namespace drover
