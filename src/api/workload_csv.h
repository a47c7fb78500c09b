#pragma once

// Workloads as rows of CSV.

#include "base/result.h"
#include "model/report.h"

namespace drover::api {

/// The names that commas join in `asked`, or the usual ones if it is empty.
Result<std::vector<std::string>> workload_columns(std::string_view asked);

std::string workload_row(const WorkloadReport& report, const std::vector<std::string>& columns);

}  // namespace drover::api
