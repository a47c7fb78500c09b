#pragma once

#include "slurm_commands/steps/command_line.h"
#include "slurm_commands/steps/gpu_binding.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// What srun's options ask of a step.
struct Settings {
  Arguments given;  ///< For the options that need no reading.
  Booking booking;
  GpuBinding gpu_binding;
  Mpi mpi = Mpi::pmix_if_present;
  bool is_exact = false;
  bool appends = false;
  bool ends_on_failure = false;
  std::optional<Duration> time_limit;
  std::optional<Duration> wait_after_first;
  std::optional<Duration> patience;
  std::vector<std::string> remarks;  ///< On options that disagree, in Slurm's words.
};

/// `typed` is the command line, and `variables` are srun's own, with those of the `job` among them.
Result<Settings> read_settings(const Arguments& typed, const Environment& variables,
                               const Environment& job);

}  // namespace drover::slurm_commands::steps
