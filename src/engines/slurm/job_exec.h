#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "os/parcel.h"

namespace drover::engines::slurm {

/// An srun whose one task is the runner, serving an exec.
struct ExecStep {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  ///< "NAME=value"
};
DROVER_RECORD(ExecStep, (), arguments, environment)

/// srun's option for all the GPUs that a job with these details has on a node, if they tell. Left
/// to itself, a step on one node asks for what the job did on all of them, or for each task.
std::optional<std::string> option_for_gpus(std::string_view details, const std::string& node);

/// An errand for the spawner, whose request is an ExecStep as JSON. It leaves a process that runs
/// the step for as long as the stream that it gives back is open.
Result<os::Parcel> start_exec_step(const os::Parcel& request);

}  // namespace drover::engines::slurm
