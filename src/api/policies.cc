#include "api/policies.h"

#include <algorithm>

#include "advisor/request_checks.h"
#include "api/evidence.h"
#include "assets/catalogue.h"
#include "base/text.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

struct HeldPolicy {
  std::string holder;  ///< "project vision".
  PoolPolicy policy;
};

/// Each chooses among what the one before has left, so the last one's order prevails.
Result<control::PoolOrder> apply_in_turn(Services& services, const std::vector<HeldPolicy>& all,
                                         const WorkloadSpec& spec, std::vector<std::string> pools) {
  control::PoolOrder order{.pools = std::move(pools), .patience = default_patience};
  for (const auto& [holder, policy] : all) {
    Result<advisor::PoolRanking> ranking = rank_pools(services, policy, spec, order.pools);
    if (!order.why.empty()) order.why += ". ";
    order.why += formatted("The policy of {} is: {}", holder, describe(policy));
    if (!ranking && ranking.error().code != ErrorCode::Invalid) return fail(ranking.error());
    if (!ranking) {
      return fail_field("pools", formatted("{}. {}", ranking.error().message, order.why),
                        spec.pools.empty() ? ranking.error().hint
                                           : "name no pool, and the policy chooses among all");
    }
    if (ranking->why.ends_with('.')) ranking->why.pop_back();
    order.pools = std::move(ranking->pools);
    order.why += ". " + ranking->why;
    if (policy.patience) order.patience = policy.patience;
  }
  return order;
}

}  // namespace

Result<control::OrderPools> policies_for(const Call& call, const WorkloadSpec& spec) {
  std::vector<HeldPolicy> of_software;
  if (!spec.software.empty()) {
    const auto entry =
        TRY(assets::Catalogue(call.services.store).find(SoftwareChoice::of(spec.software).name));
    if (entry && entry->policy) of_software.push_back({"software " + entry->name, *entry->policy});
  }
  const auto organization = call.services.control.organization();
  const auto has_policy = [](const Project& project) { return project.policy.has_value(); };
  if (of_software.empty() && std::ranges::none_of(organization->projects, has_policy)) {
    return control::OrderPools();
  }
  return control::OrderPools(
      [&services = call.services, organization, of_software](
          const WorkloadSpec& settled,
          const std::vector<std::string>& candidates) -> Result<std::optional<control::PoolOrder>> {
        std::vector<HeldPolicy> all = of_software;
        const Project* project = organization->project(settled.project);
        if (project != nullptr && project->policy) {
          all.push_back({"project " + project->name, *project->policy});
        }
        if (all.empty()) return std::nullopt;
        return TRY(apply_in_turn(services, all, settled, candidates));
      });
}

void warn_of_policy(const Call& call, const PoolPolicy& policy, const std::string& project,
                    std::vector<std::string>& warnings) {
  const auto config = call.services.control.config();
  const auto pools = describe_pools(call.services, names_in(config->pools), {}, "", false);
  const auto evidence = gather_evidence(call.services, project, false);
  if (!pools || !evidence) return;  // The change is made, and its reply must say so.
  const auto found = advisor::warnings_about(policy, *pools, *evidence);
  warnings.insert(warnings.end(), found.begin(), found.end());
}

}  // namespace drover::api
