#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/limits.h"
#include "sweep/distributions.h"
#include "sweep/parameter.h"

namespace drover::sweep {
namespace {

constexpr double largest_number = 1e150;
constexpr double largest_integer = 1e15;
constexpr double least_shape = 0.01;
constexpr double largest_shape = 1e6;

/// One way to write a parameter.
struct Form {
  std::string_view needed;
  std::string_view optional;
  std::string_view example;
};

Form form_of(const SweepParameter& parameter) {
  if (!parameter.distribution) {
    if (parameter.count) return {"min max count", "", "min: 0, max: 1, count: 11"};
    if (parameter.step) return {"min max step", "", "min: 0, max: 1, step: 0.1"};
    return {"values", "weights", "values: [cg, gmres]"};
  }
  using enum DistributionKind;
  switch (*parameter.distribution) {
    case normal: return {"mean stddev", "min max", "mean: 100, stddev: 5"};
    case uniform: return {"min max", "", "min: 0.1, max: 0.3"};
    case triangular: return {"min mode max", "", "min: 1, mode: 2, max: 4"};
    case lognormal: return {"mu sigma", "min max", "mu: 0, sigma: 0.25"};
    case log_uniform: return {"min max", "", "min: 1e-5, max: 0.1"};
    case exponential:
      return parameter.mean && !parameter.rate ? Form{"mean", "min max", "mean: 2"}
                                               : Form{"rate", "min max", "rate: 0.5"};
    case weibull:
    case gamma: return {"shape scale", "min max", "shape: 2, scale: 10"};
    case beta: return {"alpha beta", "min max", "alpha: 2, beta: 5"};
    case integer: return {"min max", "", "min: 1, max: 6"};
    case choice: break;
  }
  return {"values", "weights", "values: [cg, gmres], weights: [3, 1]"};
}

Result<> check_fields(const SweepParameter& parameter, const Value& given,
                      const std::string& field) {
  if (!parameter.distribution && !parameter.count && !parameter.step && parameter.values.empty()) {
    return fail_field(field, "it does not say which values to take",
                      "give a distribution, some values, or min and max with count or step");
  }
  const Form form = form_of(parameter);
  const auto& kind = parameter.distribution;
  const std::string hint =
      formatted("write it as {{{}{}}}{}", kind ? "distribution: " + name_of(*kind) + ", " : "",
                form.example, kind == DistributionKind::lognormal ? ", of the logarithm" : "");
  const std::string subject = kind                      ? name_of(*kind)
                              : form.needed == "values" ? "a list of values"
                                                        : "this range";
  for (const Value& item : given.items) {
    if (is_among(item.key, "distribution nominal") || is_among(item.key, form.needed) ||
        is_among(item.key, form.optional)) {
      continue;
    }
    return fail_field(field + '.' + item.key, formatted("{} takes no {}", subject, item.key), hint);
  }
  for (const std::string_view key : split(form.needed, ' ')) {
    if (given.find(key) == nullptr) {
      return fail_field(field, formatted("{} needs {}", subject, key), hint);
    }
  }
  return {};
}

Result<> check_numbers(const Value& given, const std::string& field) {
  for (const Value& item : given.items) {
    if (item.kind != Value::Kind::number) continue;
    const std::string own = field + '.' + item.key;
    const double number = TRY(from_value<double>(item));
    if (!(std::abs(number) <= largest_number)) {
      return fail_field(own, formatted("{0} is not between -{1} and {1}", number, largest_number),
                        "give an ordinary number; a bound that is not wanted can be left out");
    }
    const bool is_rate = item.key == "mean" && given.find("stddev") == nullptr;
    if (number <= 0 && (is_rate || is_among(item.key, "stddev sigma rate scale step count"))) {
      return fail_field(own, "it must be over 0", "for one fixed value, write {values: [5]}");
    }
    if (is_among(item.key, "shape alpha beta") &&
        (number < least_shape || number > largest_shape)) {
      return fail_field(own, formatted("it must be from {} to {}", least_shape, largest_shape),
                        "for one fixed value, write {values: [5]}");
    }
  }
  return {};
}

Result<> check_weights(const SweepParameter& parameter, const std::string& field) {
  const std::vector<double>& weights = parameter.weights;
  if (weights.empty()) return {};
  if (weights.size() != parameter.values.size()) {
    return fail_field(field + ".weights",
                      formatted("it has {} for {}", count_of(std::ssize(weights), "weight"),
                                count_of(std::ssize(parameter.values), "value")),
                      "give one for each value");
  }
  const auto is_weight = [](double weight) { return weight >= 0 && weight <= largest_number; };
  if (std::ranges::all_of(weights, is_weight) && std::ranges::max(weights) > 0) return {};
  return fail_field(field + ".weights", "none may be negative, and one must be over 0",
                    "give how likely each value is, as in [3, 1]");
}

Result<> check_range(const SweepParameter& parameter, const std::string& field) {
  using enum DistributionKind;
  const auto& kind = parameter.distribution;
  if (kind != beta && !(parameter.min && parameter.max)) return {};
  const double min = parameter.min.value_or(0);
  const double max = parameter.max.value_or(1);
  const bool is_continuous = kind && kind != integer;
  if (min > max || (min == max && is_continuous)) {
    return fail_field(field + ".max", formatted("{} is not over min, which is {}", max, min),
                      "give the smaller one as min; for one fixed value, write {values: [5]}");
  }
  if (parameter.mode && (*parameter.mode < min || *parameter.mode > max)) {
    return fail_field(field + ".mode", formatted("it must be from {} to {}", min, max),
                      "give the likeliest value");
  }
  if (kind == log_uniform && min <= 0) {
    return fail_field(field + ".min", "it must be over 0",
                      "give the values themselves, not their logarithms, as in min: 1e-5");
  }
  const double size = std::max(std::abs(min), std::abs(max));
  if (kind == integer &&
      (min != std::floor(min) || max != std::floor(max) || size > largest_integer)) {
    return fail_field(field, "min and max must be whole numbers of at most 15 digits",
                      "for fractions, use uniform");
  }
  if (parameter.count == 1 && min < max) {
    return fail_field(field + ".count", "one value cannot reach from min to max", "give 2 or more");
  }
  if (kind) return {};
  const double steps = parameter.count ? static_cast<double>(*parameter.count - 1)
                                       : (max - min) / parameter.step.value_or(1);
  const std::string own = field + (parameter.count ? ".count" : ".step");
  if (steps >= static_cast<double>(limits::array_length)) {
    return fail_field(own, formatted("it makes over {} values", limits::array_length),
                      "take larger steps, or draw from a uniform distribution",
                      ErrorCode::TooLarge);
  }
  if (steps > 0 && (max - min) / steps <= size * 1e-12) {
    return fail_field(own, "its values are too close to be told apart", "take larger steps");
  }
  return {};
}

Result<> check_draws(const SweepParameter& parameter, const std::string& field) {
  if (level_count(parameter) > 0) return {};
  if (!(share_within_bounds(parameter) > 1e-12)) {
    return fail_field(field, "min and max leave next to nothing of the distribution",
                      "widen them, or see that they are in the same unit as its other numbers");
  }
  if (std::isfinite(quantile_of(parameter, 0x1p-53)) &&
      std::isfinite(quantile_of(parameter, 1 - 0x1p-53))) {
    return {};
  }
  return fail_field(field, "some of its values would be too large to write",
                    parameter.mu ? "mu and sigma are those of the value's logarithm"
                                 : "narrow it, or give a max");
}

}  // namespace

Result<> check_parameter(const SweepParameter& parameter, const std::string& field) {
  const Value given = to_value(parameter);
  TRY(check_fields(parameter, given, field));
  TRY(check_numbers(given, field));
  TRY(check_weights(parameter, field));
  TRY(check_range(parameter, field));
  return check_draws(parameter, field);
}

}  // namespace drover::sweep
