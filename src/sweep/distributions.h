#pragma once

// The continuous distributions: all but `integer` and `choice`.

#include "model/sweep_spec.h"

namespace drover::sweep {

/// The value below which `share` of the distribution lies, once it is cut to `min` and `max`.
/// `share` is over 0 and under 1.
double quantile_of(const SweepParameter& parameter, double share);

/// How much of the distribution is left by that cut, from 0 to 1.
double share_within_bounds(const SweepParameter& parameter);

}  // namespace drover::sweep
