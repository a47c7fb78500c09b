// The routes that say why a workload waits, or would.

#include "api/access.h"
#include "api/intake.h"
#include "api/reports.h"
#include "api/route.h"
#include "api/stored_spec.h"
#include "api/submitted.h"
#include "api/vetting.h"
#include "base/text.h"
#include "control/dependencies.h"
#include "control/suggestions.h"
#include "model/serving.h"
#include "sweep/preview.h"

namespace drover::api {
namespace {

using control::Inquiry;
using control::State;

constexpr std::size_t most_holders_named = 100;
constexpr Duration estimate_precision = 1s;

/// Names those that the caller may see, and sums up the rest as one.
Result<> show_to_caller(const Call& call, std::vector<HolderReport>& holders) {
  std::vector<HolderReport> shown;
  HolderReport others{.runs = 0};
  TRY(call.services.store.read([&](store::Database& database) -> Result<> {
    for (HolderReport& holder : holders) {
      if (shown.size() < most_holders_named &&
          call.rights.sees_workload(*holder.project, *holder.user)) {
        if (const auto workload = TRY(store::find_workload(database, *holder.id))) {
          holder.name = workload->name;
        }
        shown.push_back(std::move(holder));
      } else {
        others.runs += holder.runs;
        others.resources += holder.resources;
      }
    }
    return {};
  }));
  if (others.runs > 0) shown.push_back(others);
  holders = std::move(shown);
  return {};
}

/// The scheduler knows when they were told to stop, and not how long they may take.
Result<> allow_for_grace(const Call& call, WaitReport& report) {
  return call.services.store.read([&](store::Database& database) -> Result<> {
    for (HolderReport& victim : report.preempts) {
      const auto workload = TRY(store::find_workload(database, *victim.id));
      if (!workload || !victim.ends_by) continue;
      const WorkloadSpec spec = TRY(store::load_spec(database, workload->id, workload->revision));
      *victim.ends_by += spec.grace_period.value_or(default_grace_period);
      report.reserved_start = std::max(report.reserved_start, victim.ends_by);
    }
    return {};
  });
}

/// For a workload that would be handed over.
void take_estimate(const engines::Verdict& verdict, WaitReport& report) {
  if (!verdict.expected_start || !report.preempts.empty()) return;
  report.expected_start = std::max(*verdict.expected_start, now());
  report.starts_now = *verdict.expected_start <= now() + estimate_precision;
  if (!report.starts_now) return;
  report.reason.reset();
  report.message += ". The cluster has room for it now";
}

/// The rest of the report is about one replica.
void add_scaling(const ServingRules& rules, WaitReport& report) {
  if (report.phase == Phase::Running || report.phase == Phase::Degraded) {
    report.message.insert(0, "A further replica is pending. ");
  }
  if (!report.id && rules.initial_replicas == 0) {
    report.message += ". That is for its first request, since it begins with no replica";
  }
  if (report.id || rules.max_replicas == 1 || !(report.hourly_cost > Money{})) return;
  report.message +=
      formatted(". The cost is that of one replica, and it may have {}", rules.max_replicas);
}

/// `spec` is what a suggestion's patch would be applied to.
Result<> reply_to(Call& call, const Inquiry& inquiry, const WorkloadSpec& spec,
                  const WorkloadHeader& header, WaitReport report,
                  const engines::Verdict& verdict = {}) {
  const auto config = call.services.control.config();
  report.hourly_cost =
      control::quote_for(header, *config, inquiry.scheduler.world().cluster()).hourly;
  report.max_cost = control::most_cost(header, spec.grace_period.value_or(default_grace_period),
                                       *report.hourly_cost);
  if (!header.policy.empty()) report.policy = header.policy;
  const control::Owner owner = report.id ? owner_of_subject(call) : TRY(caller_as_owner(call));
  const auto obstacle = control::answer(inquiry, report);
  if (report.reason == Reason::EngineQueue) take_estimate(verdict, report);
  if (const auto* behind = obstacle ? std::get_if<scheduler::Behind>(&*obstacle) : nullptr) {
    TRY(conceal_if_hidden(call, report.message, behind->job));
  }
  if (has_replicas(header)) add_scaling(serving_rules_of(spec), report);
  const auto revise = [&](const Value& patch) -> Result<WorkloadHeader> {
    WorkloadSpec revised = TRY(patched(call, spec, patch));
    const Terms terms = TRY(report.id ? admit_revision(call, spec, revised) : admit(call, revised));
    return control::submission_of(std::move(revised), terms, owner, "").header;
  };
  report.suggestions = control::suggest_changes(inquiry, obstacle, *config, revise);
  if (report.reason == Reason::Preempting) TRY(allow_for_grace(call, report));
  TRY(show_to_caller(call, report.holders));
  TRY(show_to_caller(call, report.preempts));
  return call.reply_json(to_value(report));
}

/// To follow the workload's own message, which says how far it has come.
std::string advice_on_set_up(const WorkloadReport& workload) {
  const std::string_view message = workload.message;
  std::string advice = message.empty() ? "" : message.ends_with('.') ? " " : ". ";
  advice += "It has its resources, and is being started. If it gets no further, ";
  if (!workload.spec.image.empty()) {
    advice += "check that its node can reach the registry of its image, and ";
  }
  return advice + formatted("see `drover events {0}` and `drover pods {0}`", workload.id);
}

Result<> why(Call& call) {
  const std::int64_t id = call.subject.workload.id;
  auto inquiry = call.services.control.ask([&](const State& state) { return state.inquire(id); });
  // After the inquiry, so that what has just started is not called pending.
  const auto reports = TRY(report_on(call, {call.subject.target()}, Scripts::with));
  if (reports.empty()) return fail(ErrorCode::NotFound, formatted("workload {} is gone", id));
  const WorkloadReport& workload = reports[0];
  WaitReport report{.id = id, .phase = workload.phase};
  bool has_answer =
      !workload.index || (workload.phase == Phase::Pending && workload.reason != Reason::BackOff);
  if (inquiry && call.subject.position) {
    const Run run = TRY(call.services.store.read([&](store::Database& database) {
      return store::current_run(database, call.subject.workload, *call.subject.position);
    }));
    if (run.is_handed_over()) {
      inquiry->gate = control::explain_handed_over(run);
      has_answer = true;
    }
  }
  if (inquiry && has_answer) {
    const WorkloadSpec spec = TRY(call.services.store.read([&](store::Database& database) {
      return store::load_spec(database, id, workload.revision);
    }));
    return reply_to(call, *inquiry, spec, call.subject.workload, std::move(report));
  }
  report.project = workload.project;
  report.queue = workload.queue;
  report.priority = workload.priority;
  report.preemptible = workload.preemptible;
  report.policy = workload.policy;
  report.reason = workload.reason;
  report.message = workload.message;
  if (workload.phase == Phase::Initializing) report.message += advice_on_set_up(workload);
  return call.reply_json(to_value(report));
}

/// Drops the waits that are met. Gives one by which it could never start, if any.
Result<std::optional<Wait>> judge_waits(const Call& call, control::Submission& submission) {
  std::map<std::int64_t, control::LiveWorkload> others;
  TRY(call.services.store.read([&](store::Database& database) -> Result<> {
    for (const store::Load& load : control::loads_for(submission.waits)) {
      if (const auto loaded = TRY(store::load_workload(database, load))) {
        others.try_emplace(loaded->workload.id, *loaded).first->second.add_runs(loaded->runs);
      }
    }
    return {};
  }));
  const auto find = [&](std::int64_t id) { return others.contains(id) ? &others.at(id) : nullptr; };
  const WorkloadHeader& header = submission.header;
  std::vector<Wait>& waits = submission.waits;
  const control::WaitReview found = control::review(header, waits, std::nullopt, find, now());
  const auto is_free = [&](std::int64_t run) {
    return !control::holds_back(header, found.waits, run);
  };
  waits = std::ranges::any_of(found.met_runs, is_free) ? std::vector<Wait>() : found.waits;
  const Wait* lost = control::lost_wait(header, waits, control::any_untouched);
  if (lost == nullptr || (header.singleton && header.depends_on_any)) return std::nullopt;
  return *lost;
}

Result<> try_spec(Call& call, WorkloadSpec given, const Submitted& submitted) {
  given.inputs.clear();
  const control::Owner owner = TRY(caller_as_owner(call));
  WorkloadSpec spec = given;
  Terms terms = TRY(admit(call, spec));
  TRY(resolve_dependencies(call, spec));
  if (!spec.work_dir.empty()) TRY(call.services.work_dirs.check(spec, {.uid = owner.uid}));
  const engines::Verdict verdict = TRY(vet(call, spec, terms));
  WaitReport report{.warnings = submitted.warnings_with(terms.warnings)};
  if (spec.sweep) report.sweep = sweep::preview_of(*spec.sweep, given.sweep && given.sweep->seed);
  control::Submission submission = control::submission_of(std::move(spec), terms, owner, "");
  const std::optional<Wait> hopeless = TRY(judge_waits(call, submission));
  Result<Inquiry> asked =
      call.services.control.ask([&](const State& state) { return state.inquire(submission); });
  if (!asked) return fail(with_pools_left_out(std::move(asked.error()), terms));
  Inquiry& inquiry = *asked;
  if (hopeless) {
    inquiry.gate = {Reason::DependencyNeverSatisfied,
                    formatted("It waits for {}, which it did not", control::describe(*hopeless))};
  }
  return reply_to(call, inquiry, given, submission.header, std::move(report), verdict);
}

Result<> dry_run(Call& call) {
  const Submitted submitted = TRY(Submitted::read(call));
  Result<WorkloadSpec> spec = submitted.spec(call);
  if (spec && spec->software.empty()) spec->software = call.text("appliedSoftware");
  return submitted.locate(spec ? try_spec(call, std::move(*spec), submitted)
                               : fail(std::move(spec.error())));
}

Result<> dry_run_copy(Call& call) {
  const WorkloadSpec original = TRY(spec_to_copy(call, CapturedEnvironment::with));
  const Value* patch = TRY(call.document());
  return try_spec(call, TRY(patched(call, original, *patch)), {});
}

}  // namespace

std::vector<Route> wait_routes() {
  using enum Permission;
  return {
      Route("POST", "/api/v1/workloads/dry-run", member, dry_run, "tryWorkload",
            "Say what submitting a spec would do, and change nothing")
          .takes(json_of<WorkloadSpec>)
          .takes(
              {{"appliedSoftware", "string",
                "The entry whose defaults the spec already has, as a copy does; its policy holds"}})
          .gives(json_of<WaitReport>),
      Route("POST", "/api/v1/workloads/{id}/copy/dry-run", owner, dry_run_copy, "tryCopy",
            "Say what a copy with this JSON merge patch would do, and change nothing")
          .takes(json_of<WorkloadSpec>)
          .gives(json_of<WaitReport>),
      Route("GET", "/api/v1/workloads/{id}/why", workload_viewer, why, "explainWorkload",
            "Say why it waits, until when, and what would start it now")
          .gives(json_of<WaitReport>),
  };
}

}  // namespace drover::api
