#pragma once

#include "formats/sbatch/options.h"
#include "model/spec.h"

namespace drover::formats::sbatch {

/// The options that the SBATCH_* variables in `env` stand for.
Result<Options> options_in(const Environment& env);

}  // namespace drover::formats::sbatch
