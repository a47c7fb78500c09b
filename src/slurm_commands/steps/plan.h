#pragma once

#include "slurm_commands/steps/job.h"
#include "slurm_commands/steps/settings.h"

namespace drover::slurm_commands::steps {

/// All that a step is to start.
struct Plan {
  std::string step;  ///< Such as "12.0".
  Layout layout;
  std::vector<Launch> launches;  ///< By node.

  // The files that srun itself opens in place of its standard streams, if any.
  std::string input;
  std::string output;
  std::string error;
};

/// `variables` are srun's own, with the job's among them.
Result<Plan> plan_step(const Settings& settings, const Grant& grant, const Job& job,
                       const Environment& variables);

}  // namespace drover::slurm_commands::steps
