#pragma once

// Scores, the Pareto front and rankings. Each compares only the figures that options have.

#include "model/hardware_advice.h"

namespace drover::advisor {

/// Against the fastest of `options`.
void score_performance(std::vector<HardwareOption>& options);

/// Against the cleanest and the dirtiest of `options`, whatever their currencies.
void score_sustainability(std::vector<HardwareOption>& options);

/// The other scores, and who is on the Pareto front, for options in one currency. With an objective
/// there is no overall score. Returns the names of the scores that it and the front go by.
std::vector<std::string> score(std::vector<HardwareOption>& options, ScoreWeights weights,
                               std::optional<Objective> objective);

/// A figure by which options can be ranked.
struct Criterion {
  std::string_view name;
  std::optional<double> (*of)(const HardwareOption&);  ///< Less is better.
  std::string (*text)(const HardwareOption&);
};

/// Sorts `options`, and gives a rank to those that have the criterion, which it returns. With
/// `for_all`, a coarser criterion is used if more of them have it, and ties keep their order.
/// Without it, ties go by price.
Criterion rank(std::vector<HardwareOption>& options, std::optional<Objective> objective,
               bool for_all);

}  // namespace drover::advisor
