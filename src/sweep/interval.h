#pragma once

// The confidence interval of a result's mean. A sweep's stop rule and its statistics share it.

#include <optional>
#include <string>
#include <string_view>

#include "model/sweep_state.h"

namespace drover::sweep {

/// A result's text as a number; nothing unless all of it is one, and finite.
std::optional<double> result_number(std::string_view text);

/// How far the 95% interval reaches to either side of the mean of `count` numbers: Student's t with
/// count - 1 degrees of freedom, times stddev / sqrt(count). Nothing for fewer than two.
std::optional<double> mean_half_width(std::int64_t count, double sample_variance);
std::optional<double> mean_half_width(const RunningMoments& moments);

/// The half-width that the rule asks for.
double target_half_width(const StopRule& rule, const RunningMoments& moments);

/// Never while all values are the same, which is how a rare event looks until its first case.
bool is_met(const StopRule& rule, const RunningMoments& moments);

/// A warning once the first runs have completed, if none of them `reported` the rule's `result`.
std::optional<std::string> unreported_warning(std::string_view result, std::int64_t reported,
                                              std::int64_t completed, std::int64_t total);

}  // namespace drover::sweep
