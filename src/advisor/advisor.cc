#include "advisor/advisor.h"

#include <algorithm>
#include <map>

#include "advisor/caveats.h"
#include "advisor/devices.h"
#include "advisor/options.h"
#include "advisor/request_checks.h"
#include "advisor/scores.h"
#include "advisor/wording.h"
#include "base/text.h"
#include "model/gang.h"

namespace drover::advisor {
namespace {

using Options = std::vector<HardwareOption>;

/// Why an option does not count.
struct Objection {
  std::string text;
  bool lacks_data = false;
};

std::optional<Objection> check_bound(std::string_view what, std::optional<double> figure,
                                     std::optional<double> bound, bool is_most) {
  if (!bound) return std::nullopt;
  if (!figure) return Objection{formatted("no data on its {}", what), true};
  if (is_most ? *figure <= *bound : *figure >= *bound) return std::nullopt;
  return Objection{formatted("its {} of {} is {} {}", what, number_text(figure),
                             is_most ? "over" : "under", *bound)};
}

/// To all but its performance, which is relative to the options that are left.
std::optional<Objection> objection_to(const HardwareOption& option, const AdviceRequest& request) {
  const auto lacks = [](const std::vector<std::string>& allowed, const std::string& name) {
    return !allowed.empty() && std::ranges::none_of(allowed, [&](const std::string& other) {
      return to_lower(other) == to_lower(name);
    });
  };
  const auto other = [](std::string_view what, const std::string& name) {
    return Objection{name.empty() ? formatted("no data on its {}", what)
                                  : formatted("its {} is {}", what, name)};
  };
  if (!request.architectures.empty() &&
      std::ranges::none_of(request.architectures, [&](const std::string& name) {
        return Device::named(name).admits(Device::named(option.architecture));
      })) {
    return other("architecture", option.architecture);
  }
  if (lacks(request.providers, option.provider)) return other("provider", option.provider);
  if (lacks(request.regions, option.region)) return other("region", option.region);
  if (!request.tiers.empty() && std::ranges::count(request.tiers, option.tier) == 0) {
    return other("tier", name_of(option.tier));
  }
  if (request.max_price) {
    if (!request.pools_only && option.currency != request.currency) {
      return Objection{formatted("no rate from {} to {}", option.currency, request.currency), true};
    }
    if (option.price.value > *request.max_price) {
      return Objection{formatted("its price of {} is over {}", money_text(option.price.value),
                                 money_text(request.max_price))};
    }
  }
  std::optional<double> most = request.max_carbon_intensity;
  if (request.clean_only) most = std::min(most.value_or(most_for_clean), most_for_clean);
  if (auto found = check_bound("carbon intensity", option.carbon_intensity.value, most, true)) {
    return found;
  }
  return check_bound("maturity", option.maturity.value, request.min_maturity, false);
}

struct Selection {
  Options options;
  std::vector<std::string> pools_left_out;           ///< "NAME (why)"
  std::map<std::string, std::int64_t> lacking_data;  ///< How many of the catalogue's, by reason.

  template <class Judge>
  void keep(const Judge& judge) {
    std::erase_if(options, [&](const HardwareOption& option) {
      const std::optional<Objection> objection = judge(option);
      if (objection && !option.pool.empty()) {
        pools_left_out.push_back(formatted("{} ({})", option.pool, objection->text));
      } else if (objection && objection->lacks_data) {
        ++lacking_data[objection->text];
      }
      return objection.has_value();
    });
  }
};

std::string misfit_of(const HardwareOption& option, const std::vector<Pool>& pools) {
  const auto pool = std::ranges::find(pools, option.pool, &Pool::name);
  return pool == pools.end() ? "" : pool->misfit;
}

/// The options that meet the request's constraints, with the scores that need no price. The pools
/// that it lists are in that order.
Selection select(const AdviceRequest& request, const std::vector<Pool>& pools,
                 const Evidence& evidence, bool must_fit) {
  Selection selection{options_for(request, pools, evidence)};
  if (!request.pools.empty()) {
    Options listed;
    for (const std::string& name : request.pools) {
      const auto found = std::ranges::find(selection.options, name, &HardwareOption::pool);
      if (found == selection.options.end()) continue;
      listed.push_back(std::move(*found));
      selection.options.erase(found);
    }
    selection.options = std::move(listed);
  }
  selection.keep([&](const HardwareOption& option) -> std::optional<Objection> {
    const std::string misfit = must_fit ? misfit_of(option, pools) : "";
    return misfit.empty() ? objection_to(option, request) : Objection{misfit};
  });
  score_performance(selection.options);
  selection.keep([&](const HardwareOption& option) {
    return check_bound("performance", option.scores.performance, request.min_performance, false);
  });
  score_sustainability(selection.options);
  return selection;
}

OptionRanking ranking_of(Options options, std::string currency,
                         const std::vector<std::string>& compared, const AdviceRequest& request) {
  OptionRanking ranking{std::move(currency)};
  ranking.ranked_by = rank(options, request.objective, request.pools_only).name;
  if (!request.objective && !compared.empty()) {
    ranking.ranked_by += formatted(" ({})", join(compared, ", "));
  }
  if (request.pareto_only) {
    std::erase_if(options, [](const HardwareOption& option) { return option.pareto != true; });
  }
  ranking.total = std::ssize(options);
  ranking.unranked =
      std::ranges::count_if(options, [](const HardwareOption& option) { return !option.rank; });
  if (request.limit > 0 && ranking.total > request.limit) {
    // The site's pools stay, since they are what the others are compared with.
    options.erase(std::remove_if(options.begin() + request.limit, options.end(),
                                 [](const HardwareOption& option) { return option.pool.empty(); }),
                  options.end());
  }
  ranking.options = std::move(options);
  return ranking;
}

std::string_view order_name(Objective objective) {
  switch (objective) {
    case Objective::cheapest: return "cheapest";
    case Objective::fastest: return "fastest";
    case Objective::best_value: return "best value";
    case Objective::greenest: break;
  }
  return "greenest";
}

}  // namespace

JobShape shape_of(const WorkloadSpec& spec) {
  JobShape job{.nodes = static_cast<int>(std::max<std::int64_t>(1, spec.pod_count()))};
  for (const PodRole& role : roles_of(spec)) {
    const ResourceRequest asked = role.resources.value_or(spec.resources);
    const Milli counted = asked.counted().gpus;
    job.gpus = std::max(job.gpus, counted > Milli{} ? counted : whole(asked.slice().cards));
    job.cpus = std::max(job.cpus, asked.cpus);
    job.memory = std::max(job.memory, asked.memory);
    job.gpu_memory = std::max(job.gpu_memory, asked.gpu_memory);
  }
  return job;
}

Result<HardwareAdvice> advise(const AdviceRequest& request, const std::vector<Pool>& pools,
                              const Evidence& evidence) {
  TRY(check_numbers(request));
  TRY(check_names(request, pools, evidence));
  HardwareAdvice advice{request};
  advice.request.pools_only |= !request.pools.empty();
  Selection selection = select(advice.request, pools, evidence, true);

  note_lone_speed(selection.options, advice.notes);

  std::map<std::string, Options> by_currency;
  for (HardwareOption& option : selection.options) {
    by_currency[option.currency].push_back(std::move(option));
  }
  const bool ignores_money =
      request.objective == Objective::fastest || request.objective == Objective::greenest;
  Options together;
  for (auto& [currency, options] : by_currency) {
    const std::vector<std::string> compared = score(options, request.weights, request.objective);
    if (request.objective && !compared.empty()) {
      advice.notes.push_back(formatted("The Pareto front in {} weighs these scores: {}.", currency,
                                       join(compared, ", ")));
    }
    if (ignores_money && by_currency.size() > 1) {
      std::ranges::move(options, std::back_inserter(together));
      continue;
    }
    advice.rankings.insert(currency == credits ? advice.rankings.begin() : advice.rankings.end(),
                           ranking_of(std::move(options), currency, compared, advice.request));
  }
  if (!together.empty()) {
    advice.rankings.push_back(ranking_of(std::move(together), "", {}, advice.request));
  }

  if (by_currency.empty())
    advice.notes.emplace_back("No option holds the job and meets the conditions.");
  if (by_currency.size() > 1) {
    advice.notes.emplace_back(
        "No rate is given between the currencies, so value, the overall score and "
        "the Pareto front compare only options in the same one.");
  }
  if (!selection.pools_left_out.empty()) {
    advice.notes.push_back(formatted("Pools left out: {}.", join(selection.pools_left_out, ", ")));
  }
  for (const auto& [why, count] : selection.lacking_data) {
    advice.notes.push_back(
        formatted("Left out, each with {}: {}.", why, count_of(count, "option")));
  }
  add_caveats(advice);
  return advice;
}

Result<PoolRanking> order_pools(const PoolPolicy& policy, const JobShape& job,
                                const std::vector<Pool>& pools, const Evidence& evidence) {
  const AdviceRequest request{policy, job, "", "", true};
  Selection selection = select(request, pools, evidence, false);
  const std::string left_out = join(selection.pools_left_out, ", ");
  if (selection.options.empty()) {
    return fail(ErrorCode::Invalid,
                "the policy leaves no pool: " +
                    (left_out.empty() ? "it allows only " + join(policy.pools, ", ") : left_out),
                "change what the workload asks for, or ask an administrator to change the policy");
  }

  // A pool that is too small today may grow, so it stays; but it must not decide the criterion.
  Options ranked;
  std::vector<std::string> too_small;
  for (HardwareOption& option : selection.options) {
    if (policy.objective && !misfit_of(option, pools).empty()) {
      too_small.push_back(option.pool);
    } else {
      ranked.push_back(std::move(option));
    }
  }
  std::optional<Criterion> criterion;
  PoolRanking ranking{{}, "In the policy's order"};
  if (policy.objective) {
    score(ranked, {}, policy.objective);
    criterion = rank(ranked, policy.objective, true);
    ranking.why = formatted("The {} first, by {}", order_name(*policy.objective), criterion->name);
  }
  std::vector<std::string> texts;
  for (const HardwareOption& option : ranked) {
    ranking.pools.push_back(option.pool);
    texts.push_back(option.pool);
    if (criterion) {
      texts.back() +=
          formatted(" ({})", option.rank ? criterion->text(option) : std::string(no_data));
    }
  }
  for (const std::string& name : too_small) {
    ranking.pools.push_back(name);
    texts.push_back(name + " (too small)");
  }
  ranking.why +=
      formatted(": {}{}.", join(texts, ", "), left_out.empty() ? "" : "; not " + left_out);
  return ranking;
}

}  // namespace drover::advisor
