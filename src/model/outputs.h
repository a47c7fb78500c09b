#pragma once

#include "model/spec.h"

namespace drover {

/// The patterns of `outputs`, and that the workload is one whose work ends.
Result<> check_outputs(const WorkloadSpec& spec);

/// For when its directory is settled: Drover removes files only from one that it made.
Result<> check_outputs_place(const WorkloadSpec& spec);

}  // namespace drover
