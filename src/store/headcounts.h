#pragma once

#include <map>

#include "model/summary_report.h"
#include "store/database.h"

namespace drover::store {

/// The workloads of one user in one project.
struct Headcount {
  std::map<Phase, std::int64_t> phases;
  std::int64_t pending_runs = 0;
  Resources pending;
};

/// By project and user.
using Headcounts = std::map<std::pair<std::string, std::string>, Headcount>;

/// Of all that are not deleted. It reads every one.
Result<Headcounts> count_workloads(Database& database);

/// Adds `each` so many times. The sum stops short of overflowing, as a vast array would make it.
void add_times(Resources& sum, const Resources& each, std::int64_t times);

}  // namespace drover::store
