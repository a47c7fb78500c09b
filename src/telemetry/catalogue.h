#pragma once

// Every view, chart and metric type, and the series that each is made from.

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/metrics_report.h"

namespace drover::telemetry {

enum class Formula : std::uint8_t {
  sum,       ///< Over pods and GPUs, of `series` and `other`.
  mean,      ///< Likewise.
  each_gpu,  ///< A line for each.
  fullness,  ///< Percent of the pods' request, or of their node's `other`.
  held,      ///< What pods hold, which takes no series.

  total,     ///< The growth since the range's start.
  quotient,  ///< The growth of `series` over that of `other`.
  success,   ///< The growth of `series`, in percent of both.

  average,  ///< Of a histogram's observations.
  percentiles,
  histogram
};

/// What a pod's figure is, or is multiplied by.
enum class Basis : std::uint8_t {
  none,
  card_memory,  ///< In percent of it.
  card_share,   ///< The part of the card that the pod has.
  card_request,
  cpus,
  cpu_limit,
  memory,
  memory_limit,
  gpus,
  pods,
  running_pods
};

struct Metric {
  std::string type;
  std::string_view title;
  Formula formula = Formula::sum;
  std::string_view series;
  std::string_view other;
  Basis basis = Basis::none;
  double scale = 1;
  std::vector<double> quantiles;
};

/// Besides the topics of a sample: what measures a chart, and so which notes explain a gap.
namespace origin {
inline constexpr std::string_view records = "records";
inline constexpr std::string_view gateway = "gateway";
inline constexpr std::string_view server = "server";
}  // namespace origin

struct ChartPlan {
  std::string id;
  std::string_view title;
  MetricUnit unit = MetricUnit::percent;
  std::string_view origin;
  std::vector<Metric> metrics;
  std::string_view view;
};

/// A model server's view has the name that its note gives.
struct ViewPlan {
  std::string_view name;
  std::string_view title;
  std::vector<ChartPlan> charts;
};

const std::vector<ViewPlan>& all_views();

/// The charts of these views, and those of these types with only those types, in the catalogue's
/// order. Names may be in any letter case.
Result<std::vector<ChartPlan>> choose_charts(std::span<const std::string> views,
                                             std::span<const std::string> types);

}  // namespace drover::telemetry
