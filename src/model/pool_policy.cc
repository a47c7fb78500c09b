#include "model/pool_policy.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover {
namespace {

constexpr std::size_t most_names = 200;

Result<> check_word(const std::string& field, const std::string& word) {
  if (!word.empty() && word.size() <= limits::name_length && printable(word) == word) return {};
  return fail_field(field, quote(word) + " cannot be a name", "give printable text, not too long");
}

Result<> check_words(std::string_view key, const std::vector<std::string>& words) {
  const std::string field = formatted("policy.{}", key);
  if (words.size() > most_names) {
    return fail_field(field, formatted("there can be at most {}", most_names), "give fewer");
  }
  for (const std::string& word : words) {
    TRY(check_word(field, word));
    if (std::ranges::count(words, word) == 1) continue;
    return fail_field(field, quote(word) + " is listed twice", "list each once");
  }
  return {};
}

Result<> check_score(std::string_view field, std::optional<double> score) {
  if (!score || (*score >= 0 && *score <= 100)) return {};
  return fail_field(field, "a score is from 0 to 100", "`drover advise` shows the pools' scores");
}

}  // namespace

Result<> check_policy(const PoolPolicy& policy) {
  TRY(check_words("pools", policy.pools));
  TRY(check_words("architectures", policy.architectures));
  TRY(check_words("providers", policy.providers));
  TRY(check_words("regions", policy.regions));
  if (!policy.benchmark.empty()) TRY(check_word("policy.benchmark", policy.benchmark));
  TRY(check_score("policy.minPerformance", policy.min_performance));
  TRY(check_score("policy.minMaturity", policy.min_maturity));
  if (policy.max_price && *policy.max_price < Money{}) {
    return fail_field("policy.maxPrice", "it is negative", "give credits for an hour of one run");
  }
  if (policy.max_carbon_intensity && !(*policy.max_carbon_intensity >= 0)) {
    return fail_field("policy.maxCarbonIntensity", "it is negative", "give grams of CO2 for a kWh");
  }
  if (policy.patience && *policy.patience < 1s) {
    return fail_field("policy.patience", "it must be 1s or more", "give a duration such as 30m");
  }
  if (!describe(policy).empty()) return {};
  return fail_field("policy", "it has no objective, pools or constraint",
                    "give one of cheapest, fastest, best-value and greenest, or pools in order");
}

Result<> check_policy_pools(const PoolPolicy& policy, const std::vector<std::string>& known) {
  for (const std::string& pool : policy.pools) {
    if (std::ranges::count(known, pool) > 0) continue;
    return fail_field("policy.pools", "there is no pool " + quote(pool), suggest(pool, known));
  }
  return {};
}

std::string describe(const PoolPolicy& policy) {
  std::vector<std::string> parts;
  if (policy.objective) {
    parts.push_back(name_of(*policy.objective) +
                    (policy.pools.empty() ? "" : " of " + join(policy.pools, ", ")));
  } else if (!policy.pools.empty()) {
    parts.push_back((policy.pools.size() == 1 ? "only " : "") + join(policy.pools, ", then "));
  }
  const auto add_choice = [&](std::string_view noun, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(formatted("{} {}", noun, join(names, " or ")));
  };
  std::vector<std::string> tiers;
  tiers.reserve(policy.tiers.size());
  for (const Tier tier : policy.tiers) tiers.push_back(name_of(tier));
  add_choice("architecture", policy.architectures);
  add_choice("provider", policy.providers);
  add_choice("region", policy.regions);
  add_choice("tier", tiers);
  if (policy.max_price) {
    parts.push_back(formatted("at most {} an hour", format_money_briefly(*policy.max_price)));
  }
  if (policy.max_carbon_intensity) {
    parts.push_back(formatted("at most {} g CO2/kWh", *policy.max_carbon_intensity));
  }
  if (policy.min_performance) {
    parts.push_back(formatted("performance at least {}", *policy.min_performance));
  }
  if (policy.min_maturity) parts.push_back(formatted("maturity at least {}", *policy.min_maturity));
  if (parts.empty()) return "";
  if (!policy.benchmark.empty()) parts.push_back("by benchmark " + policy.benchmark);
  if (policy.patience) parts.push_back("patience " + format_duration(*policy.patience));
  return join(parts, "; ");
}

}  // namespace drover
