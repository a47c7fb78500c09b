// The routes about workload types and priorities.

#include <array>

#include "api/organization_change.h"
#include "api/route.h"
#include "model/organization_report.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

constexpr std::array<PriorityClass, 7> priority_classes{{{Priority::very_low, 25},
                                                         {Priority::low, 40},
                                                         {Priority::medium_low, 65},
                                                         {Priority::medium, 80},
                                                         {Priority::medium_high, 90},
                                                         {Priority::high, 125},
                                                         {Priority::very_high, 150}}};

Result<> list_types(Call& call) {
  const store::Window window = TRY(call.window());
  auto [items, total] = page_of(call.services.control.organization()->types, window);
  return call.reply_json(to_value(WorkloadTypeList{std::move(items), total}));
}

Result<> patch_type(Call& call) {
  const Result<WorkloadType> type = parse_enum<WorkloadType>(call.id);
  if (!type) return no_such("type", call.id, names_of<WorkloadType>());
  const Value& patch = *TRY(call.document());
  const OrganizationChange change = TRY(change_organization(
      call, [&](Organization& organization) { return update_type(organization, *type, patch); }));
  return call.reply_json(to_value(change.after.defaults_of(*type)));
}

Result<> list_priorities(Call& call) {
  const store::Window window = TRY(call.window());
  auto [items, total] =
      page_of(std::vector(priority_classes.begin(), priority_classes.end()), window);
  return call.reply_json(to_value(WorkloadPriorityList{std::move(items), total}));
}

}  // namespace

std::vector<Route> type_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/workload-types", signed_in, list_types, "listWorkloadTypes",
            "List each type's category, priority and preemptibility")
          .paged()
          .gives(json_of<WorkloadTypeList>),
      Route("PATCH", "/api/v1/workload-types/{type}", administrator, patch_type,
            "updateWorkloadType", "Change them for later submissions, by a JSON merge patch")
          .takes(json_of<TypeDefaults>)
          .gives(json_of<TypeDefaults>),
      Route("GET", "/api/v1/workload-priorities", signed_in, list_priorities,
            "listWorkloadPriorities", "List the priority classes, lowest first")
          .paged()
          .gives(json_of<WorkloadPriorityList>),
  };
}

}  // namespace drover::api
