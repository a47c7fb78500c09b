#include "slurm_commands/steps/soft_limits.h"

#include <sys/resource.h>

#include <algorithm>

namespace drover::slurm_commands::steps {

std::vector<std::int64_t> soft_limits() {
  std::vector<std::int64_t> limits;
  limits.reserve(RLIM_NLIMITS);
  rlimit limit{};
  for (int resource = 0; resource < RLIM_NLIMITS && ::getrlimit(resource, &limit) == 0;
       ++resource) {
    limits.push_back(static_cast<std::int64_t>(limit.rlim_cur));
  }
  return limits;
}

void set_soft_limits(const std::vector<std::int64_t>& limits) {
  int resource = 0;
  for (const std::int64_t wanted : limits) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0) {
      limit.rlim_cur = std::min(static_cast<rlim_t>(wanted), limit.rlim_max);
      ::setrlimit(resource, &limit);
    }
    ++resource;
  }
}

}  // namespace drover::slurm_commands::steps
