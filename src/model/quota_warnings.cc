#include "model/quota_warnings.h"

#include <algorithm>

#include "base/text.h"
#include "model/measure.h"

namespace drover {
namespace {

using Warnings = std::vector<std::string>;

constexpr std::size_t most_named = 5;

void add_once(Warnings& warnings, std::string warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
}

void add_to(std::int64_t& sum, std::int64_t amount) {
  sum += std::min(amount, INT64_MAX - sum);
}

/// One resource of one pool.
struct Supply {
  std::string pool;
  Measure measure;
  std::int64_t capacity = 0;

  [[nodiscard]] std::optional<std::int64_t> quota_of(const Unit* unit) const {
    return unit == nullptr ? std::nullopt : measure.in(unit->allowance_in(pool).quota);
  }
};

/// A GPU quota holds in each pool, and is not meant for those that have no GPUs while others do.
std::vector<Supply> supplies_in(const Capacities& capacities) {
  std::vector<Supply> supplies;
  for (const Measure& measure : measures) {
    const bool exists = std::ranges::any_of(
        capacities, [&](const auto& pool) { return measure.in(pool.second) > 0; });
    for (const auto& [pool, capacity] : capacities) {
      const std::int64_t amount = measure.in(capacity);
      if (amount > 0 || !exists) supplies.push_back({pool, measure, amount});
    }
  }
  return supplies;
}

Warnings overbooked(const Organization& organization, const Supply& supply) {
  const Measure& measure = supply.measure;
  std::int64_t promised = 0;
  std::map<std::string, std::int64_t> promised_in;
  for (const Project& project : organization.projects) {
    add_to(project.department ? promised_in[*project.department] : promised,
           supply.quota_of(&project).value_or(0));
  }
  Warnings warnings;
  for (const Department& department : organization.departments) {
    const std::int64_t inside = promised_in[department.name];
    const std::int64_t quota = supply.quota_of(&department).value_or(inside);
    add_to(promised, quota);
    if (inside <= quota) continue;
    warnings.push_back(formatted(
        "the quotas of the projects of department {} add up to {} in pool {}, and its own is {}",
        department.name, measure.text(inside), supply.pool, measure.number(quota)));
  }
  if (promised > supply.capacity) {
    warnings.push_back(formatted("the quotas add up to {} in pool {}, which has {}",
                                 measure.text(promised), supply.pool,
                                 measure.number(supply.capacity)));
  }
  return warnings;
}

/// The projects with no quota whose work could leave less than `quota` to its owner, which is the
/// department `home` or one of its projects.
std::vector<std::string> rivals_of(const Organization& organization, const Supply& supply,
                                   std::int64_t quota, const std::optional<std::string>& home,
                                   bool is_department) {
  std::vector<std::string> rivals;
  for (const Project& project : organization.projects) {
    if (supply.quota_of(&project)) continue;
    const bool is_inside = home && project.department == home;
    const Department* department = organization.department(project.department.value_or(""));
    if (is_inside ? is_department : supply.quota_of(department).has_value()) continue;
    const auto limit = supply.measure.in(project.allowance_in(supply.pool).limit);
    if (!limit || *limit > supply.capacity - quota) rivals.push_back(project.name);
  }
  return rivals;
}

std::string threat_of(std::vector<std::string> rivals, const Measure& measure, const Unit& owner) {
  const bool is_one = rivals.size() == 1;
  const std::string remedy = formatted("drover project update {} --{}-quota {}", rivals[0],
                                       to_lower(measure.noun), measure.is_memory() ? "SIZE" : "N");
  if (rivals.size() > most_named) {
    rivals[most_named - 1] = formatted("and {} more", rivals.size() - most_named + 1);
    rivals.resize(most_named);
  }
  return formatted(
      "{} {} {} no {} quota, so {} non-preemptible work could take the room promised to {}; "
      "prevent that with `{}`",
      is_one ? "project" : "projects", join(rivals, ", "), is_one ? "has" : "have", measure.noun,
      is_one ? "its" : "their", owner.name, remedy);
}

Warnings threats(const Organization& before, const Organization& after, const Supply& supply) {
  Warnings warnings;
  const auto examine = [&](const Unit& unit, const Unit* earlier,
                           const std::optional<std::string>& home, bool is_department) {
    const std::int64_t quota = supply.quota_of(&unit).value_or(0);
    if (quota <= supply.quota_of(earlier).value_or(0)) return;
    auto rivals = rivals_of(after, supply, quota, home, is_department);
    if (!rivals.empty()) warnings.push_back(threat_of(std::move(rivals), supply.measure, unit));
  };
  for (const Project& project : after.projects) {
    examine(project, before.project(project.name), project.department, false);
  }
  for (const Department& department : after.departments) {
    examine(department, before.department(department.name), department.name, true);
  }
  return warnings;
}

}  // namespace

std::vector<std::string> quota_warnings(const Organization& before, const Organization& after,
                                        const Capacities& capacities) {
  Warnings warnings;
  for (const Supply& supply : supplies_in(capacities)) {
    const Warnings known = overbooked(before, supply);
    for (std::string& warning : overbooked(after, supply)) {
      if (std::ranges::count(known, warning) == 0) warnings.push_back(std::move(warning));
    }
    if (supply.capacity == 0) continue;
    for (std::string& warning : threats(before, after, supply)) {
      add_once(warnings, std::move(warning));
    }
  }
  return warnings;
}

std::vector<std::string> keys_naming(const Config& config, const std::string& project) {
  std::vector<std::string> keys;
  const auto search = [&](std::string_view list, const auto& entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (std::ranges::count(entries[i].projects, project) == 0) continue;
      keys.push_back(formatted("{}[{}].projects", list, i));
    }
  };
  search("queues", config.queues);
  search("routing", config.routing);
  if (const auto& oidc = config.sign_in.oidc) {
    for (std::size_t i = 0; i < oidc->groups.size(); ++i) {
      if (oidc->groups[i].project == project)
        keys.push_back(formatted("signIn.oidc.groups[{}].project", i));
    }
  }
  return keys;
}

}  // namespace drover
