#include "advisor/scores.h"

#include <algorithm>
#include <array>
#include <functional>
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

bool has_all(const Option& option, const std::vector<Aspect>& wanted) {
  return std::ranges::all_of(
      wanted, [&](const Aspect& aspect) { return (option.scores.*aspect.score).has_value(); });
}

std::int64_t count_with(const std::vector<Option>& options, const std::vector<Aspect>& wanted) {
  return std::ranges::count_if(options, [&](const Option& o) { return has_all(o, wanted); });
}

/// The score without which an option cannot be judged for `objective`, if there is one.
std::vector<Aspect> aspects_needed_for(std::optional<Objective> objective) {
  if (objective == Objective::fastest) return {aspects[0]};
  if (objective == Objective::best_value) return {aspects[2]};
  if (objective == Objective::greenest) return {aspects[3]};
  return {};
}

bool includes(const std::vector<Aspect>& set, const Aspect& aspect) {
  return std::ranges::count(set, aspect.name, &Aspect::name) > 0;
}

/// The weightiest set of scores, with those `needed`, that two options have, or the only one has.
std::vector<Aspect> common_aspects(const std::vector<Option>& options, const ScoreWeights& weights,
                                   const std::vector<Aspect>& needed) {
  const std::int64_t enough = std::clamp<std::int64_t>(count_with(options, needed), 1, 2);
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
    if (!std::ranges::all_of(needed, std::bind_front(includes, std::cref(set)))) continue;
    const std::int64_t count = count_with(options, set);
    if (count >= enough && std::pair(weight, count) > best_merit) {
      best = std::move(set);
      best_merit = {weight, count};
    }
  }
  return best;
}

/// Often only the site's pools have a history or a known grid. That must not leave a whole
/// catalogue without ranks, unless the user stresses that score.
void drop_rare_aspects(std::vector<Aspect>& compared, const std::vector<Option>& options,
                       const ScoreWeights& weights) {
  std::vector<Aspect> core = compared;
  for (const std::string_view name : {"maturity", "sustainability"}) {
    if (core.size() == 1) break;
    std::erase_if(core, [&](const Aspect& aspect) {
      return aspect.name == name && weights.*aspect.weight <= 1;
    });
  }
  const std::int64_t comparable = count_with(options, core);
  std::erase_if(compared, [&](const Aspect& aspect) {
    std::vector<Aspect> wider = core;
    wider.push_back(aspect);
    return 2 * count_with(options, wider) <= comparable;
  });
}

void mark_pareto_front(std::vector<Option>& options, const std::vector<Aspect>& compared,
                       bool with_price) {
  std::vector<std::pair<Option*, std::vector<double>>> points;
  for (Option& option : options) {
    if (!has_all(option, compared)) continue;
    std::vector<double>& point = points.emplace_back(&option, std::vector<double>()).second;
    for (const Aspect& aspect : compared)
      point.push_back((option.scores.*aspect.score).value_or(0));
    if (with_price) point.push_back(-static_cast<double>(option.price.value.count));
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

std::vector<std::string> score(std::vector<Option>& options, ScoreWeights weights,
                               std::optional<Objective> objective) {
  if (options.empty()) return {};
  for (Option& option : options) option.scores.maturity = option.maturity.value;
  score_value(options);
  const std::vector<Aspect> needed = aspects_needed_for(objective);
  for (const Aspect& aspect : needed) weights.*aspect.weight = 2;  // Stressed, so it stays.
  std::vector<Aspect> compared = common_aspects(options, weights, needed);
  if (compared.empty() && !needed.empty()) return {};
  drop_rare_aspects(compared, options, weights);
  mark_pareto_front(options, compared,
                    objective == Objective::cheapest || !includes(compared, aspects[2]));
  for (Option& option : options) {
    if (objective || compared.empty() || !has_all(option, compared)) continue;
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
