#pragma once

#include "cli/table.h"
#include "model/report.h"

namespace drover::cli {

Table connection_table(const std::vector<Connection>& connections);

}  // namespace drover::cli
