#pragma once

// One parameter's values, as the text that a run gets.

#include "model/sweep_spec.h"

namespace drover::sweep {

/// The other functions need a parameter that has passed it. `field` is its place in the spec.
Result<> check_parameter(const SweepParameter& parameter, const std::string& field);

/// How many values it can take; 0 if its distribution is continuous.
std::int64_t level_count(const SweepParameter& parameter);

/// One of those, counted from 0.
std::string level(const SweepParameter& parameter, std::int64_t position);

/// The value for a random number between 0 and 1. A larger number never gives an earlier value.
std::string drawn_value(const SweepParameter& parameter, double share);

std::string nominal_value(const SweepParameter& parameter);

}  // namespace drover::sweep
