#include "sweep/distributions.h"

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/triangular.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <cmath>

namespace drover::sweep {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

/// Machines and libraries differ only in its last digits, far below those that a run is given.
using Real = long double;

using Quiet = policies::policy<policies::domain_error<policies::ignore_error>,
                               policies::pole_error<policies::ignore_error>,
                               policies::overflow_error<policies::ignore_error>,
                               policies::rounding_error<policies::ignore_error>,
                               policies::evaluation_error<policies::ignore_error>>;

struct Point {
  Real value = 0;
  Real kept = 1;  ///< Of the distribution, by its bounds.
};

template <class Law>
Point cut(const Law& law, const SweepParameter& parameter, Real share) {
  const Real least = range(law).first;
  const bool has_min = parameter.min && *parameter.min > least;
  const Real min = parameter.min.value_or(0);
  const Real max = parameter.max.value_or(0);
  if (parameter.max && max <= least) return {.kept = 0};
  const Real below = has_min ? cdf(law, min) : 0;
  if (below <= 0.5L) {
    const Real kept = (parameter.max ? cdf(law, max) : 1) - below;
    return {quantile(law, below + share * kept), kept};
  }
  // Far up the tail, only the share above a value keeps its digits.
  const Real above = parameter.max ? cdf(complement(law, max)) : 0;
  const Real kept = cdf(complement(law, min)) - above;
  return {quantile(complement(law, above + (1 - share) * kept)), kept};
}

Point point_of(const SweepParameter& given, Real share) {
  const auto field = [](const std::optional<double>& number) -> Real { return number.value_or(0); };
  const auto between = [&](Real low, Real high) {
    return quantile(math::uniform_distribution<Real, Quiet>(low, high), share);
  };
  const Real min = field(given.min);
  const Real max = given.max.value_or(1);
  const Real shape = field(given.shape);
  const Real scale = field(given.scale);
  using enum DistributionKind;
  switch (given.distribution.value_or(uniform)) {
    case normal:
      return cut(math::normal_distribution<Real, Quiet>(field(given.mean), field(given.stddev)),
                 given, share);
    case lognormal:
      return cut(math::lognormal_distribution<Real, Quiet>(field(given.mu), field(given.sigma)),
                 given, share);
    case exponential: {
      const Real rate = given.rate ? field(given.rate) : 1 / field(given.mean);
      return cut(math::exponential_distribution<Real, Quiet>(rate), given, share);
    }
    case weibull: return cut(math::weibull_distribution<Real, Quiet>(shape, scale), given, share);
    case gamma: return cut(math::gamma_distribution<Real, Quiet>(shape, scale), given, share);
    case beta: {
      const math::beta_distribution<Real, Quiet> law(field(given.alpha), field(given.beta));
      return {min + (max - min) * quantile(law, share)};
    }
    case triangular:
      return {
          quantile(math::triangular_distribution<Real, Quiet>(min, field(given.mode), max), share)};
    case log_uniform: return {std::exp(between(std::log(min), std::log(max)))};
    default: return {between(min, max)};
  }
}

}  // namespace

double quantile_of(const SweepParameter& parameter, double share) {
  return static_cast<double>(point_of(parameter, share).value);
}

double share_within_bounds(const SweepParameter& parameter) {
  return static_cast<double>(point_of(parameter, 0.5L).kept);
}

}  // namespace drover::sweep
