#include "advisor/scores.h"

#include <algorithm>
#include <array>
#include <limits>

#include "advisor/devices.h"
#include "advisor/wording.h"

namespace drover::advisor {
namespace {

using Option = HardwareOption;
using Number = std::optional<double>;

struct Aspect {
  std::string_view name;
  Number OptionScores::* score;
  double ScoreWeights::* weight;
};
constexpr std::array<Aspect, 4> aspects{
    {{"performance", &OptionScores::performance, &ScoreWeights::performance},
     {"maturity", &OptionScores::maturity, &ScoreWeights::maturity},
     {"value", &OptionScores::value, &ScoreWeights::value},
     {"sustainability", &OptionScores::sustainability, &ScoreWeights::sustainability}}};

Number negated(Number number) {
  return number ? Number(-*number) : std::nullopt;
}

Number price_of(const Option& option) {
  return static_cast<double>(option.price.value.count);
}

void score_value(std::vector<Option>& options) {
  // Where all have one architecture, speed cancels out, and need not be known.
  const Device first = Device::named(options[0].architecture);
  const bool goes_by_price = std::ranges::all_of(options, [&](const Option& option) {
    return !option.speed.value && first.is_same_as(Device::named(option.architecture));
  });
  double best = 0;
  for (Option& option : options) {
    const Number speed = goes_by_price ? Number(1) : option.speed.value;
    if (!speed || option.price.value == Money{}) continue;
    const double value = *speed / static_cast<double>(option.price.value.count);
    option.scores.value = value;
    best = std::max(best, value);
  }
  for (Option& option : options) {
    if (option.scores.value) option.scores.value = 100 * (*option.scores.value / best);
    if (option.price.value == Money{}) option.scores.value = 100;
  }
}

void score_sustainability(std::vector<Option>& options) {
  double least = std::numeric_limits<double>::max();
  double most = 0;
  for (const Option& option : options) {
    least = std::min(least, option.co2_grams_per_hour.value_or(least));
    most = std::max(most, option.co2_grams_per_hour.value_or(most));
  }
  for (Option& option : options) {
    if (const Number own = option.co2_grams_per_hour) {
      option.scores.sustainability = most > 0 ? 100 * (1 - (*own - least) / most) : 100;
    }
  }
}

bool has_all(const Option& option, const std::vector<Aspect>& wanted) {
  return std::ranges::all_of(
      wanted, [&](const Aspect& aspect) { return (option.scores.*aspect.score).has_value(); });
}

/// The weightiest set of scores that two options both have, or that the only one has.
std::vector<Aspect> common_aspects(const std::vector<Option>& options,
                                   const ScoreWeights& weights) {
  std::vector<Aspect> best;
  std::pair<double, std::int64_t> best_merit;
  for (unsigned members = 1; members < 1U << aspects.size(); ++members) {
    std::vector<Aspect> set;
    double weight = 0;
    for (std::size_t i = 0; i < aspects.size(); ++i) {
      if ((members >> i & 1U) == 0 || weights.*aspects[i].weight == 0) continue;
      set.push_back(aspects[i]);
      weight += weights.*aspects[i].weight;
    }
    const std::int64_t count =
        std::ranges::count_if(options, [&](const Option& option) { return has_all(option, set); });
    if (count >= std::min<std::int64_t>(2, std::ssize(options)) &&
        std::pair(weight, count) > best_merit) {
      best = std::move(set);
      best_merit = {weight, count};
    }
  }
  return best;
}

void mark_pareto_front(std::vector<Option>& options, const std::vector<Aspect>& compared) {
  const bool has_value = std::ranges::count(compared, "value", &Aspect::name) > 0;
  std::vector<std::pair<Option*, std::vector<double>>> points;
  for (Option& option : options) {
    if (!has_all(option, compared)) continue;
    std::vector<double>& point = points.emplace_back(&option, std::vector<double>()).second;
    for (const Aspect& aspect : compared)
      point.push_back((option.scores.*aspect.score).value_or(0));
    if (!has_value) point.push_back(-static_cast<double>(option.price.value.count));
  }
  for (const auto& own : points) {
    own.first->pareto = std::ranges::none_of(points, [&](const auto& other) {
      return std::ranges::equal(other.second, own.second, std::greater_equal()) &&
             other.second != own.second;
    });
  }
}

constexpr Criterion by_cost{
    "the job's cost",
    [](const Option& o) { return o.cost ? Number(static_cast<double>(o.cost->count)) : Number(); },
    [](const Option& o) { return money_text(o.cost) + ' ' + o.currency; }};
constexpr Criterion by_price{"the price of an hour", price_of, [](const Option& o) {
                               return money_text(o.price.value) + ' ' + o.currency;
                             }};
constexpr Criterion by_speed{"performance", [](const Option& o) { return negated(o.speed.value); },
                             [](const Option& o) { return score_text(o.scores.performance); }};
constexpr Criterion by_value{"value", [](const Option& o) { return negated(o.scores.value); },
                             [](const Option& o) { return score_text(o.scores.value); }};
constexpr Criterion by_co2{"the job's CO2", [](const Option& o) { return o.co2_grams; },
                           [](const Option& o) { return mass_text(o.co2_grams); }};
constexpr Criterion by_hourly_co2{"the CO2 of an hour",
                                  [](const Option& o) { return o.co2_grams_per_hour; },
                                  [](const Option& o) { return mass_text(o.co2_grams_per_hour); }};
constexpr Criterion by_grid{
    "the grid's carbon intensity", [](const Option& o) { return o.carbon_intensity.value; },
    [](const Option& o) { return number_text(o.carbon_intensity.value) + " g/kWh"; }};
constexpr Criterion by_overall{"the overall score",
                               [](const Option& o) { return negated(o.scores.overall); },
                               [](const Option& o) { return score_text(o.scores.overall); }};

/// From the finest to the coarsest.
std::vector<Criterion> criteria_of(std::optional<Objective> objective) {
  if (objective == Objective::cheapest) return {by_cost, by_price};
  if (objective == Objective::fastest) return {by_speed};
  if (objective == Objective::best_value) return {by_value};
  if (objective == Objective::greenest) return {by_co2, by_hourly_co2, by_grid};
  return {by_overall};
}

}  // namespace

void score_performance(std::vector<Option>& options) {
  double best = 0;
  for (const Option& option : options) best = std::max(best, option.speed.value.value_or(best));
  for (Option& option : options) {
    if (option.speed.value) option.scores.performance = 100 * (*option.speed.value / best);
  }
}

std::vector<std::string> score(std::vector<Option>& options, const ScoreWeights& weights) {
  if (options.empty()) return {};
  for (Option& option : options) option.scores.maturity = option.maturity.value;
  score_value(options);
  score_sustainability(options);
  const std::vector<Aspect> compared = common_aspects(options, weights);
  mark_pareto_front(options, compared);
  for (Option& option : options) {
    if (compared.empty() || !has_all(option, compared)) continue;
    double sum = 0;
    double weight = 0;
    for (const Aspect& aspect : compared) {
      sum += weights.*aspect.weight * (option.scores.*aspect.score).value_or(0);
      weight += weights.*aspect.weight;
    }
    option.scores.overall = sum / weight;
  }
  std::vector<std::string> names;
  names.reserve(compared.size());
  for (const Aspect& aspect : compared) names.emplace_back(aspect.name);
  return names;
}

Criterion rank(std::vector<Option>& options, std::optional<Objective> objective, bool for_all) {
  std::vector<Criterion> criteria = criteria_of(objective);
  const auto count = [&](const Criterion& criterion) {
    return std::ranges::count_if(options,
                                 [&](const Option& o) { return criterion.of(o).has_value(); });
  };
  const auto most = count(criteria.back());
  while (count(criteria[0]) < (for_all ? most : std::min<std::ptrdiff_t>(2, most))) {
    criteria.erase(criteria.begin());
  }
  if (objective == Objective::best_value) criteria.push_back(by_speed);
  if (!for_all) criteria.push_back(by_price);

  std::vector<std::vector<double>> keys(options.size());
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const Criterion& criterion : criteria) {
      keys[i].push_back(criterion.of(options[i]).value_or(std::numeric_limits<double>::max()));
    }
    keys[i].push_back(static_cast<double>(i));
  }
  std::ranges::sort(keys);
  std::vector<Option> sorted;
  sorted.reserve(options.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Option& option =
        sorted.emplace_back(std::move(options[static_cast<std::size_t>(keys[i].back())]));
    if (!criteria[0].of(option)) continue;
    const bool is_tie = i > 0 && keys[i][0] == keys[i - 1][0];
    option.rank = is_tie ? sorted[i - 1].rank : static_cast<int>(i) + 1;
  }
  options = std::move(sorted);
  return criteria[0];
}

}  // namespace drover::advisor
