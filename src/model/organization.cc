#include "model/organization.h"

#include <algorithm>

#include "base/text.h"
#include "model/measure.h"

namespace drover {
namespace {

constexpr std::size_t longest_name = 63;
constexpr double least_weight = 0.001;
constexpr double most_weight = 1'000'000;

template <class Entry, class Key>
const Entry* find_in(const std::vector<Entry>& entries, std::string_view name, Key key) {
  const auto found = std::ranges::find(entries, name, key);
  return found == entries.end() ? nullptr : &*found;
}

Amounts overlaid(const Amounts& general, const Amounts& own) {
  return {own.gpus ? own.gpus : general.gpus, own.cpus ? own.cpus : general.cpus,
          own.memory ? own.memory : general.memory};
}

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

Result<> check_name(const std::string& name) {
  const auto is_allowed = [](char c) {
    return is_letter_or_digit(c) || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || !is_letter_or_digit(name[0]) || !std::ranges::all_of(name, is_allowed)) {
    return fail_field("name", quote(name) + " cannot be a name",
                      "use letters, digits, -, _ and ., and begin with a letter or a digit");
  }
  if (name.size() > longest_name) {
    return fail_field("name", formatted("it is longer than {} characters", longest_name),
                      "shorten it");
  }
  if (name == "none") {
    return fail_field("name", "\"none\" clears a value on the command line", "choose another name");
  }
  return {};
}

Result<> check_amounts(const std::string& field, const Amounts& amounts) {
  for (const Measure& measure : measures) {
    const std::int64_t amount = measure.in(amounts).value_or(0);
    if (amount >= 0 && amount <= measure.most) continue;
    return fail_field(formatted("{}.{}", field, measure.key),
                      "it must be from 0 to " + measure.text(measure.most),
                      "leave it out for no bound");
  }
  return {};
}

/// `own` is what is written under `prefix`, and `in_force` what that comes to.
Result<> check_allowance(const std::string& prefix, const Allowance& own,
                         const Allowance& in_force) {
  TRY(check_amounts(prefix + "quota", own.quota));
  TRY(check_amounts(prefix + "limit", own.limit));
  for (const Measure& measure : measures) {
    const auto quota = measure.in(in_force.quota);
    const auto limit = measure.in(in_force.limit);
    if (!quota || !limit || *quota <= *limit) continue;
    return fail_field(
        formatted("{}{}.{}", prefix, measure.in(own.limit) ? "limit" : "quota", measure.key),
        formatted("the limit of {} is below the quota of {}", measure.text(*limit),
                  measure.text(*quota)),
        "raise the limit, or lower the quota");
  }
  return {};
}

}  // namespace

Allowance Unit::allowance_in(const std::string& pool) const {
  const auto own = pools.find(pool);
  if (own == pools.end()) return {quota, limit};
  return {overlaid(quota, own->second.quota), overlaid(limit, own->second.limit)};
}

const Project* Organization::project(std::string_view name) const {
  return find_in(projects, name, &Project::name);
}

const Department* Organization::department(std::string_view name) const {
  return find_in(departments, name, &Department::name);
}

const Drain* Organization::drain_of(std::string_view node) const {
  return find_in(drains, node, &Drain::node);
}

bool is_member(const Project& project, const std::string& user) {
  return project.name == default_name || std::ranges::count(project.members, user) > 0;
}

Result<> check_unit(const Unit& unit) {
  TRY(check_name(unit.name));
  const bool is_sensible = unit.weight >= least_weight && unit.weight <= most_weight;
  if (!is_sensible && unit.weight != 0) {
    return fail_field("weight",
                      formatted("{} is not from {} to {}", unit.weight, least_weight, most_weight),
                      formatted("the default is {}; with 0 it borrows only what nobody else wants",
                                default_weight));
  }
  TRY(check_allowance("", unit, unit));
  for (const auto& [pool, own] : unit.pools) {
    TRY(check_allowance(formatted("pools.{}.", printable(pool.substr(0, 100))), own,
                        unit.allowance_in(pool)));
  }
  return {};
}

}  // namespace drover
