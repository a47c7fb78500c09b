#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

/// `saltelli` is the design from which Sobol indices are estimated.
BOOST_DEFINE_ENUM_CLASS(SweepMethod, monte_carlo, latin_hypercube, sobol, saltelli, grid, table)

BOOST_DEFINE_ENUM_CLASS(DistributionKind, normal, uniform, triangular, lognormal, log_uniform,
                        exponential, weibull, beta, gamma, integer, choice)

/// What a sweep varies: by a distribution, over `values`, or from `min` to `max` by `count` or
/// `step`. docs/sweeps.md says which fields each distribution takes.
struct SweepParameter {
  std::string name;  ///< Its key in `parameters`.
  std::optional<DistributionKind> distribution;
  std::optional<double> mean;
  std::optional<double> stddev;
  std::optional<double> mu;
  std::optional<double> sigma;
  std::optional<double> rate;
  std::optional<double> shape;
  std::optional<double> scale;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<double> min;
  std::optional<double> mode;
  std::optional<double> max;
  std::optional<std::int64_t> count;
  std::optional<double> step;
  std::vector<std::string> values;
  std::vector<double> weights;
  std::optional<std::string> nominal;  ///< Its value in the nominal run.

  static constexpr bool sparse = true;
};
DROVER_RECORD(SweepParameter, (), distribution, mean, stddev, mu, sigma, rate, shape, scale, alpha,
              beta, min, mode, max, count, step, values, weights, nominal)

/// A map by name, which keeps the order in which it was written.
struct SweepParameters : std::vector<SweepParameter> {};
DROVER_CODEC(SweepParameters);

/// A run for each row. A file gives only `path`, from which the CLI fills in the rest.
struct SweepTable {
  std::string path;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};
DROVER_CODEC(SweepTable);

/// A file that each run gets with its own values filled in. A spec file gives only `path`, from
/// which the CLI fills in the rest.
struct SweepTemplate {
  std::string path;
  std::string to;                      ///< By default `path` without its .in or the like.
  std::optional<std::string> content;  ///< Any bytes.
  bool executable = false;
};
DROVER_CODEC(SweepTemplate);

/// No more runs start once the 95% confidence interval of a result's mean reaches no further than
/// this to either side. One of `within` and `within_percent` is given.
struct StopRule {
  std::string result;
  std::optional<double> within;
  std::optional<double> within_percent;  ///< Of the mean's magnitude.
  std::optional<std::int64_t> min_runs;  ///< That have reported the result.

  static constexpr bool sparse = true;
};
DROVER_RECORD(StopRule, (), result, within, within_percent, min_runs)

inline constexpr std::int64_t default_min_runs = 30;

/// Many runs of one command, each with values of its own. sweep/design.h works them out.
struct SweepSpec {
  std::optional<SweepMethod> method;  ///< Ask `method_of`.
  std::optional<std::int64_t> samples;

  /// What `samples` was before each addition to a Latin hypercube, which makes a further cube.
  std::vector<std::int64_t> earlier_samples;
  std::optional<std::int64_t> seed;
  bool nominal = false;  ///< Add run 0, with each parameter at its nominal value.

  std::optional<std::int64_t> parallel;
  std::optional<std::int64_t> max_failures;  ///< How many runs may fail; one more ends the sweep.
  std::optional<StopRule> stop_when;

  SweepParameters parameters;
  std::optional<SweepTable> table;
  std::vector<SweepTemplate> templates;
  std::string post_process;  ///< For the shell, after the command has succeeded.

  static constexpr bool sparse = true;
};
DROVER_RECORD(SweepSpec, (), method, samples, earlier_samples, seed, nominal, parallel,
              max_failures, stop_when, parameters, table, templates, post_process)

/// If it names none: `table` with a table, else `monte-carlo` with `samples`, else `grid`.
SweepMethod method_of(const SweepSpec& sweep);

/// Letters, digits and _, with no digit first: what a shell can read as $NAME.
bool is_variable_name(std::string_view name);

}  // namespace drover
