#include "api/route.h"
#include "store/efficiency.h"

namespace drover::api {
namespace {

Result<> efficiency(Call& call) {
  const EfficiencyReport report = TRY(call.services.store.read([&](store::Database& database) {
    return store::load_efficiency(database, call.subject.workload, call.subject.position);
  }));
  return call.reply_json(to_value(report));
}

}  // namespace

std::vector<Route> efficiency_routes() {
  return {Route("GET", "/api/v1/workloads/{id}/efficiency", Permission::workload_viewer, efficiency,
                "getEfficiency",
                "Compare what it asked for with what it used, and advise a request")
              .gives(json_of<EfficiencyReport>)};
}

}  // namespace drover::api
