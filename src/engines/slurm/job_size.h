#pragma once

#include <string>
#include <vector>

#include "model/spec.h"

namespace drover::engines::slurm {

/// sbatch's options for a job's nodes, tasks, CPUs, GPUs and memory. A job script keeps its own,
/// kind by kind, while the spec asks for what they were read as.
std::vector<std::string> size_options(const WorkloadSpec& spec);

/// Whether its script asks for a type of GPU, or for a generic resource that is no GPU.
bool asks_for_particular_gres(const WorkloadSpec& spec);

}  // namespace drover::engines::slurm
