#pragma once

#include <vector>

#include "model/software.h"

namespace drover::assets {

/// The entries of shipped_software.yaml, which is read at the first call.
const Result<std::vector<Software>>& shipped_software();

}  // namespace drover::assets
