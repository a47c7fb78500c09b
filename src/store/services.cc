#include "store/services.h"

#include <map>

#include "store/queries.h"

namespace drover::store {

Result<std::optional<Service>> load_service(Database& database, std::int64_t id) {
  const std::optional<Workload> found = TRY(find_workload(database, id));
  if (!found || !found->serving || found->deleted_at) return std::nullopt;
  const Workload& workload = *found;
  const ServingState& state = *found->serving;
  const WorkloadSpec spec = TRY(load_spec(database, id, workload.revision));
  Service service{.workload = workload,
                  .rules = serving_rules_of(spec),
                  .metrics_path = spec.serving.value_or(Serving{}).metrics_path,
                  .desired = state.desired,
                  .is_stopped = has_ended(workload.phase) || workload.phase == Phase::Deleting ||
                                workload.untouched.stopped.has_value(),
                  .is_rolling_out = state.rollout.has_value()};

  std::map<int, WorkloadSpec> specs{{workload.revision, spec}};
  for (const Run& run : TRY(list_live_pods(database, workload, workload.runs.running))) {
    if (!specs.contains(run.revision)) {
      specs[run.revision] = TRY(load_spec(database, id, run.revision));
    }
    const WorkloadSpec& own = specs[run.revision];
    service.replicas.push_back({.position = run.position,
                                .attempt = run.attempt,
                                .key = pod_key(workload, run),
                                .port = fixed_port_of(own).value_or(0),
                                .is_probed = own.probes.startup || own.probes.readiness,
                                .passes_probes = run.phase == Phase::Running,
                                .has_answered = has_answered(workload, run),
                                .is_leaving = !is_wanted(workload, run.position)});
  }
  return service;
}

Result<std::vector<std::int64_t>> list_live_services(Database& database) {
  return database.integers(
      "SELECT id FROM workloads WHERE phase IN ('Pending', 'Initializing', 'Running', 'Degraded', "
      "'Stopping', 'Deleting') AND serving IS NOT NULL ORDER BY id",
      {});
}

}  // namespace drover::store
