#pragma once

#include "simulator/report.h"

namespace drover::cli {

/// The figures of the whole, and a table of projects if there are several.
Result<> print_simulation(const simulator::Report& report);

}  // namespace drover::cli
