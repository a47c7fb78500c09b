#pragma once

// Measured values, as people read them.

#include "model/metrics_report.h"

namespace drover::cli {

bool is_size(MetricUnit unit);

/// A round number for the top of an axis that has to reach `value`.
double top_of(double value, MetricUnit unit);

/// Three digits and the unit: "1.25Gi", "340ms", "87%".
std::string amount_text(double value, MetricUnit unit);

}  // namespace drover::cli
