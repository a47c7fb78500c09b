#pragma once

#include "model/sweep_preview.h"

namespace drover::sweep {

/// Of a sweep that has passed `check`. It has no samples or files if they depend on a seed that is
/// not there.
SweepPreview preview_of(const SweepSpec& sweep, bool seed_given);

}  // namespace drover::sweep
