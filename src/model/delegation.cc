#include "model/delegation.h"

#include "base/text.h"
#include "model/measure.h"
#include "model/reorganizing.h"

namespace drover {
namespace {

/// One resource of one pool. With no pool, of those that are yet to be configured.
struct Bound {
  std::string pool;
  Measure measure;

  [[nodiscard]] std::optional<std::int64_t> quota_of(const Unit& unit) const {
    return measure.in(unit.allowance_in(pool).quota);
  }
  [[nodiscard]] std::optional<std::int64_t> limit_of(const Unit& unit) const {
    return measure.in(unit.allowance_in(pool).limit);
  }

  /// `kind` is "quota" or "limit".
  [[nodiscard]] Failure refuse(const Project& project, std::string_view kind,
                               const std::string& message) const {
    const auto own = project.pools.find(pool);
    const bool is_own = own != project.pools.end() &&
                        measure.in(kind == "quota" ? own->second.quota : own->second.limit);
    return fail_field(
        formatted("{}{}.{}", is_own ? formatted("pools.{}.", pool) : "", kind, measure.key),
        message + (pool.empty() ? " for every pool" : " in pool " + pool),
        pool.empty() ? "name a pool with --pool"
                     : "give less, or ask the server's administrator to raise the department's",
        ErrorCode::Forbidden);
  }
};

std::int64_t promised_in(const Organization& organization, const std::string& department,
                         const Bound& bound) {
  std::int64_t sum = 0;
  for (const Project& project : organization.projects) {
    if (project.department != department) continue;
    sum += std::min(bound.quota_of(project).value_or(0), INT64_MAX - sum);
  }
  return sum;
}

/// What was beyond the department's already may stay, or shrink.
Result<> check_bound(const Organization& before, const Organization& after, const Project& project,
                     const Bound& bound) {
  const Department& department = *after.department(*project.department);
  const Measure& measure = bound.measure;
  const std::int64_t promised = promised_in(after, department.name, bound);
  const auto quota = bound.quota_of(department);
  if (promised > std::max(quota.value_or(0), promised_in(before, department.name, bound))) {
    return bound.refuse(
        project, "quota",
        formatted("the projects of department {} would be promised {}, and it has {}",
                  department.name, measure.text(promised),
                  quota ? "a quota of " + measure.number(*quota) : "no quota"));
  }
  const Project* earlier = before.project(project.name);
  const auto limit = bound.limit_of(project);
  const bool drops_quota =
      earlier != nullptr && bound.quota_of(*earlier) && !bound.quota_of(project);
  if (drops_quota || (earlier != nullptr && bound.limit_of(*earlier) && !limit)) {
    const std::string_view kind = drops_quota ? "quota" : "limit";
    return fail_field(formatted("{}.{}", kind, measure.key),
                      "none means no bound, which only the server's administrator may give",
                      "give a number, or ask them", ErrorCode::Forbidden);
  }
  const auto most = bound.limit_of(department);
  if (!limit || !most || *limit <= *most) return {};
  if (earlier != nullptr && limit <= bound.limit_of(*earlier)) return {};
  return bound.refuse(
      project, "limit",
      formatted("department {} is limited to {}", department.name, measure.text(*most)));
}

}  // namespace

Result<> check_delegated(const Organization& before, const Organization& after,
                         const std::string& project, const Config& config) {
  const Project& changed = *after.project(project);
  const Project* earlier = before.project(project);
  if (!changed.department || (earlier != nullptr && earlier->department != changed.department)) {
    return fail_field("department", "only the server's administrator may move a project",
                      "leave it out", ErrorCode::Forbidden);
  }
  std::vector<std::string> pools = names_in(config.pools);
  pools.emplace_back();
  for (const std::string& pool : pools) {
    for (const Measure& measure : measures) {
      TRY(check_bound(before, after, changed, {pool, measure}));
    }
  }
  return {};
}

}  // namespace drover
