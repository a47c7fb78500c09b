#include "model/report.h"

namespace drover {

std::vector<EnforcementReport> report_on(const Enforcements& limits) {
  return {{"cpus", limits.cpus.enforced, limits.cpus.detail},
          {"memory", limits.memory.enforced, limits.memory.detail},
          {"gpus", limits.gpus.enforced, limits.gpus.detail}};
}

}  // namespace drover
