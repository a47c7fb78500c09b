#include "api/reports.h"

#include <algorithm>

#include "api/access.h"
#include "api/connections.h"
#include "api/logs.h"
#include "api/pods.h"
#include "base/seconds.h"
#include "billing/prices.h"
#include "control/sweeps.h"
#include "model/allotment.h"
#include "model/kubernetes_names.h"
#include "model/partitions.h"
#include "model/serving.h"
#include "store/attempts.h"

namespace drover::api {
namespace {

constexpr std::int64_t most_pods_shown = 100;

std::optional<EngineKind> engine_of(const Config& config, const std::optional<std::string>& given,
                                    const std::vector<std::string>& allowed) {
  std::optional<EngineKind> engine;
  for (const PoolConfig& pool : config.pools) {
    const bool is_allowed =
        allowed.empty() ? !is_remote(pool) : std::ranges::count(allowed, pool.name) > 0;
    if (given ? pool.name != *given : !is_allowed) continue;
    if (engine && engine != pool.engine) return std::nullopt;
    engine = pool.engine;
  }
  return engine;
}

/// Whether it waits in its engine's own queue, which then has the last word on why and how long.
bool is_handed_over(const WorkloadReport& report) {
  return report.phase == Phase::Pending && !report.pods.empty();
}

/// Adds the runs that have pods to `live`.
Result<WorkloadReport> report_on_subject(const Call& call, store::Database& database,
                                         const Subject& subject, std::vector<Run>& live) {
  const Workload& workload = subject.workload;
  WorkloadReport report{{.id = workload.id,
                         .uuid = workload.uuid,
                         .name = workload.name,
                         .type = workload.type,
                         .project = workload.project,
                         .user = workload.user,
                         .pool = workload.pool,
                         .queue = workload.queue,
                         .priority = workload.priority,
                         .preemptible = workload.preemptible,
                         .category = workload.category,
                         .external = workload.external}};
  report.created_at = workload.created_at;
  report.deleted_at = workload.deleted_at;
  report.resources = workload.resources();
  report.revision = workload.revision;
  if (!workload.policy.empty()) report.policy = workload.policy;
  if (!has_replicas(workload)) report.array = workload.array;
  report.added_ids = workload.added_ids;
  if (!subject.position) report.idle_gpus = workload.idle_gpus;
  report.spec = TRY(visible_spec(database, workload, call.caller));
  report.work_dir = call.services.work_dirs.path_of(files::WorkPlace::of(workload), report.spec);
  if (workload.sweep && workload.array && subject.position) {
    report.work_dir = call.services.work_dirs.path_of_run(
        files::WorkPlace::of(workload), workload.array->index_at(*subject.position));
  }
  if (const auto& place = workload.handover.kubernetes) {
    report.namespace_ = place->namespace_;
    report.work_dir = pod_work_dir;
    if (workload.sweep && workload.array && subject.position) {
      report.work_dir = Home::run_in(pod_work_dir, workload.array->index_at(*subject.position));
    }
  }

  const auto pods_of = [&](const Run& run) -> Result<std::vector<PodReport>> {
    if (run.pods.empty() || run.revision == workload.revision) {
      return report_on_pods(workload, run, report.spec);
    }
    return report_on_pods(workload, run,
                          TRY(store::load_spec(database, workload.id, run.revision)));
  };
  Status status = workload;
  if (workload.array && !subject.position) {
    report.runs = counts_shown(workload);
    report.sweep = control::sweep_report_of(workload, now());
    std::vector<Run> runs = TRY(store::list_live_pods(database, workload, workload.runs.running));
    report.serving = serving_report_of(workload, runs);
    std::ranges::move(TRY(store::list_handed_over(database, workload)), std::back_inserter(runs));
    for (const Run& run : runs) {
      if (std::ssize(report.pods) < most_pods_shown) {
        std::ranges::move(TRY(pods_of(run)), std::back_inserter(report.pods));
      }
      report.cost = std::min(report.cost + accruing(run), most_money);
    }
    live = std::move(runs);
  } else {
    const Run run = TRY(store::current_run(database, workload, subject.position.value_or(0)));
    report.pods = TRY(pods_of(run));
    const bool was_sized_by_engine = run.started_at && !workload.handover.shared_dir.empty();
    if (has_pod(run.phase) || was_sized_by_engine) report.resources = total_of(run.placements());
    report.cost = accruing(run);
    if (!run.engine_id.empty()) report.engine_id = run.engine_id;
    if (run.phase == Phase::Debugging && run.held) report.debug_until = run.held->until;
    if (run.is_handed_over()) report.expected_start = run.expected_start;
    if (subject.position) {
      if (!run.pods.empty()) report.pool = run.pods[0].pool;
      report.index = workload.array->index_at(run.position);
      status = static_cast<const Status&>(run);
      if (run.phase == Phase::Pending && run.pods.empty() && !run.reason &&
          !TRY(store::list_handed_over(database, workload)).empty()) {
        explain_as_following(status);
      }
    }
    if (has_pod(run.phase)) live.push_back(run);
  }
  report.engine = engine_of(*call.services.control.config(), report.pool, workload.pools);
  static_cast<Standing&>(report) = status;
  report.cost += status.cost;
  report.run_seconds = seconds_of(status.run_time_at(now()));
  report.pending_seconds = seconds_of(status.pending_time_at(now()));
  return report;
}

void describe_request(const Workload& workload, const Organization& organization,
                      WorkloadReport& report) {
  if (const Project* project = organization.project(report.project)) {
    report.department = project->department;
  }
  const std::int64_t pods = report.spec.pod_count();
  if (pods > 1) report.architecture = Architecture::Distributed;
  report.images = main_images(report.spec);
  report.footprint = {.requested_pods = pods * (report.runs ? report.runs->total : 1),
                      .requested = workload.resources(),
                      .gpu_memory_requested = gpu_memory_asked(report.spec)};
}

/// `live` has each report's runs.
void add_allotments(control::Control& control, const std::vector<std::vector<Run>>& live,
                    std::vector<WorkloadReport>& reports) {
  const auto config = control.config();
  const auto add_with = [&](const std::vector<Node>& nodes) {
    const Allotter allotter(*config, nodes);
    for (std::size_t i = 0; i < reports.size(); ++i) {
      Allotments allotments;
      for (const Run& run : live[i]) allotter.add(run, allotments);
      const Allotment& held = allotments[reports[i].id];
      reports[i].footprint.running_pods = held.running_pods;
      reports[i].footprint.allocated = held.resources;
      reports[i].footprint.gpu_memory_allocated = held.gpu_memory;
      reports[i].guaranteed_until = held.guaranteed_until(now());
    }
    return std::ranges::all_of(reports, [](const WorkloadReport& report) {
      return report.footprint.gpu_memory_allocated.has_value();
    });
  };
  // The control loop is asked only if the size of some card is needed.
  if (add_with({})) return;
  control.ask([&](const control::State& state) {
    return add_with(state.scheduler().world().cluster().nodes());
  });
}

Result<> explain_pending(const Call& call, std::vector<WorkloadReport>& reports) {
  std::vector<std::int64_t> ids;
  for (const WorkloadReport& report : reports) {
    if (report.phase == Phase::Pending) ids.push_back(report.id);
  }
  if (ids.empty()) return {};
  const auto explanations =
      call.services.control.ask([&](const control::State& state) { return state.explain(ids); });
  for (WorkloadReport& report : reports) {
    const auto found = explanations.find(report.id);
    if (report.phase != Phase::Pending || found == explanations.end()) continue;
    if (is_handed_over(report) && !report.runs && report.reason) continue;
    if (report.index && report.reason) continue;  // It is backing off, whatever its array does.
    report.reason = found->second.reason;
    report.message = found->second.message;
    TRY(conceal_if_hidden(call, report.message, found->second.ahead));
    report.expected_start = found->second.expected_start;
    if (found->second.is_hopeless) report.warnings.push_back(report.message);
  }
  return {};
}

void estimate_starts(control::Control& control, std::vector<WorkloadReport>& reports) {
  std::shared_ptr<const scheduler::Forecast> forecast;
  for (WorkloadReport& report : reports) {
    if (report.phase != Phase::Pending || report.index || is_handed_over(report)) continue;
    if (!forecast) forecast = control.forecast();
    const auto start = forecast->starts.find(report.id);
    if (start != forecast->starts.end()) report.expected_start = std::max(start->second, now());
  }
}

void drop_templates_text(WorkloadSpec& spec) {
  if (!spec.sweep) return;
  for (SweepTemplate& each : spec.sweep->templates) each.content.reset();
}

void drop_bulk(WorkloadSpec& spec) {
  std::string().swap(spec.script);
  drop_templates_text(spec);
  if (spec.sweep && spec.sweep->table) decltype(SweepTable::rows)().swap(spec.sweep->table->rows);
}

Result<std::vector<WorkloadReport>> read_reports(Call& call, const std::vector<Target>& targets,
                                                 Scripts scripts) {
  std::vector<WorkloadReport> reports;
  std::vector<std::vector<Run>> live;
  const auto organization = call.services.control.organization();
  TRY(call.services.store.read([&](store::Database& database) -> Result<> {
    for (const Target& target : targets) {
      const Result<Subject> subject = load_subject(database, target);
      if (!subject && subject.error().code == ErrorCode::NotFound) continue;
      if (!subject) return fail(subject.error());
      reports.push_back(TRY(report_on_subject(call, database, *subject, live.emplace_back())));
      describe_request(subject->workload, *organization, reports.back());
      if (scripts == Scripts::without) drop_bulk(reports.back().spec);
    }
    return {};
  }));
  add_allotments(call.services.control, live, reports);
  TRY(explain_pending(call, reports));
  for (WorkloadReport& report : reports) add_connections(call, report);
  return reports;
}

}  // namespace

Money accruing(const Run& run) {
  if (!has_pod(run.phase) || !run.started_at || !run.terms) return {};
  return billing::cost_of(run.terms->rate, now() - *run.started_at);
}

void explain_as_following(Standing& run) {
  run.reason = Reason::EngineQueue;
  run.message = "It follows the runs of its array that wait in the cluster's queue";
}

void conceal_private_parts(WorkloadSpec& spec) {
  const auto conceal_variables = [](auto& pod) {
    pod.env.clear();
    pod.secrets.clear();
    for (SideContainer& container : pod.containers) {
      container.env.clear();
      container.secrets.clear();
    }
  };
  conceal_variables(spec);
  if (spec.distributed) {
    for (PodRole& role : spec.distributed->roles) {
      conceal_variables(role);
      role.kubernetes_pod = {};
    }
  }
  for (Volume& volume : spec.volumes) volume = {.name = volume.name};
  spec.kubernetes = {};
  spec.secret_files.clear();
  spec.notify.reset();
  spec.registry_logins.clear();
  spec.script.clear();
  drop_templates_text(spec);
  if (spec.batch) spec.batch->variables.clear();
}

Result<WorkloadSpec> visible_spec(store::Database& database, const Workload& workload,
                                  const auth::Caller& caller) {
  WorkloadSpec spec = TRY(store::load_spec(database, workload.id, workload.revision));
  if (!caller.may_act_for(workload.user)) conceal_private_parts(spec);
  return spec;
}

Result<std::vector<WorkloadReport>> report_on(Call& call, const std::vector<Target>& targets,
                                              Scripts scripts) {
  std::vector<WorkloadReport> reports = TRY(read_reports(call, targets, scripts));
  estimate_starts(call.services.control, reports);
  for (WorkloadReport& report : reports) report.warnings.clear();
  return reports;
}

Result<> reply_with_workload(Call& call, control::Accepted accepted, int status) {
  auto reports = TRY(read_reports(call, {accepted.target}, Scripts::with));
  if (reports.empty()) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} has been purged", accepted.target.workload));
  }
  if (call.caller.may_act_for(reports[0].user) &&
      std::ranges::any_of(reports[0].pods, &PodReport::failed_first)) {
    const Result<Subject> subject = call.services.store.read(
        [&](store::Database& database) { return load_subject(database, accepted.target); });
    if (subject) {
      add_last_lines(call.services.work_dirs, files::WorkPlace::of(subject->workload),
                     accepted.target.position.value_or(0), reports[0]);
    }
  }
  std::vector<std::string>& warnings = reports[0].warnings;
  if (call.exchange.request().method == "GET") {
    // Only for a look: a forecast after each change would slow a stream of submissions.
    estimate_starts(call.services.control, reports);
    warnings.clear();
  }
  warnings.insert(warnings.begin(), accepted.warnings.begin(), accepted.warnings.end());
  return call.reply_json(to_value(reports[0]), status);
}

}  // namespace drover::api
