#pragma once

#include "client/client.h"
#include "model/efficiency_report.h"

namespace drover::client {

Result<Reply<EfficiencyReport>> get_efficiency(Client& client, std::string_view workload);

}  // namespace drover::client
