#pragma once

#include "formats/sbatch/options.h"
#include "formats/script/directives.h"

namespace drover::formats {

/// Adds what a #PBS or #BSUB line means in sbatch's options, and warns of what has no counterpart.
Result<> translate_directive(const Directive& directive, sbatch::Options& options,
                             std::vector<Error>& warnings);

}  // namespace drover::formats
