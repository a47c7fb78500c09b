// The routes that create and change workloads.

#include "api/access.h"
#include "api/audited_call.h"
#include "api/connections.h"
#include "api/external.h"
#include "api/intake.h"
#include "api/reports.h"
#include "api/route.h"
#include "api/stored_spec.h"
#include "api/submission.h"
#include "api/submitted.h"
#include "api/vetting.h"
#include "base/text.h"
#include "control/dependencies.h"
#include "control/sweeps.h"
#include "model/connections.h"
#include "model/outputs.h"
#include "model/serving.h"
#include "store/expiry.h"

namespace drover::api {
namespace {

using control::Accepted;
using control::loads_for;
using control::State;

Result<> commit_and_reply(Call& call, std::vector<store::Load> needs,
                          std::function<Result<Accepted>(State&)> apply, int status = 200) {
  return reply_with_workload(
      call, TRY(call.commit({std::move(needs), std::move(apply), call.receipt})), status);
}

Result<> submit_spec(Call& call, WorkloadSpec spec, const Submitted& submitted = {}) {
  Accepted made = TRY(submit_workload(call, std::move(spec)));
  made.warnings = submitted.warnings_with(std::move(made.warnings));
  return reply_with_workload(call, made, 201);
}

Result<> submit(Call& call) {
  const Submitted submitted = TRY(Submitted::read(call));
  Result<WorkloadSpec> spec = submitted.spec(call);
  return submitted.locate(spec ? submit_spec(call, std::move(*spec), submitted)
                               : fail(std::move(spec.error())));
}

Result<WorkloadSpec> patched(Call& call, const WorkloadSpec& spec) {
  return api::patched(call, spec, *TRY(call.document()));
}

Result<> copy(Call& call) {
  const WorkloadSpec spec = TRY(spec_to_copy(call, CapturedEnvironment::with));
  return submit_spec(call, TRY(patched(call, spec)));
}

Result<> propose_copy(Call& call) {
  return call.reply_json(to_value(TRY(spec_to_copy(call, CapturedEnvironment::without))));
}

/// Memory has no held workloads, so a cycle through one shows only in the store.
Result<> check_no_cycle(const Call& call, const std::vector<Wait>& waits) {
  return call.services.store.read([&](store::Database& database) {
    const auto waits_of = [&](std::int64_t id) -> Result<std::vector<Wait>> {
      return TRY(store::find_workload(database, id)).value_or(Workload{}).waits;
    };
    return control::check_no_cycle(call.subject.workload.id, waits, waits_of);
  });
}

/// Access must be revocable even from a workload that would no longer be admitted.
Result<> share(Call& call, const WorkloadSpec& before, WorkloadSpec spec) {
  const Workload& workload = call.subject.workload;
  TRY(validate(spec));
  Terms terms;
  TRY(check_sharing(call, spec, &before, terms));
  store::StoredSpec stored = store::StoredSpec::of(std::move(spec));
  call.services.secrets.seal_environment(stored);
  return commit_and_reply(call, {{{workload.id}}}, [&](State& state) {
    return with_warnings(state.amend(workload.id, workload.revision, std::move(stored)), terms);
  });
}

Result<> prepare_to_run_again(const Call& call) {
  const Workload& workload = call.subject.workload;
  if (workload.deleted_at || workload.phase == Phase::Deleting) return {};
  TRY(check_owners_account(call));
  if (!call.caller.administrator) {
    TRY(control::check_project(workload.project, owner_of_subject(call),
                               *call.services.control.organization()));
  }
  const WorkloadSpec spec = TRY(spec_of_subject(call, CapturedEnvironment::without));
  if (workload.phase == Phase::Completed && !workload.sweep && !spec.outputs.empty() &&
      !spec.inputs.empty() && !has_no_volume(workload.handover)) {
    return fail(ErrorCode::Conflict, "it has kept only its outputs, so its inputs have gone",
                formatted("run it again with: drover copy {}", workload.id));
  }
  // A backup may have been made without the workloads' directories.
  return call.services.work_dirs.restage(files::WorkPlace::of(workload), workload.user, spec,
                                         call.services.control.config()->limits.unpacked_size);
}

/// What the update of a sweep needs in memory besides. More samples or a narrower stop rule may
/// bring it back to life.
Result<> prepare_sweep_update(const Call& call, const WorkloadHeader& next,
                              std::vector<store::Load>& loads) {
  const Workload& workload = call.subject.workload;
  if (!workload.sweep || !next.sweep) return {};
  if (next.run_count() > workload.run_count() || count_not_needed(workload) > 0) {
    TRY(prepare_to_run_again(call));
  }
  std::ranges::move(loads_for(workload.waits), std::back_inserter(loads));
  if (control::watches_new_result(*workload.sweep, *next.sweep)) {
    loads.push_back({{workload.id}, true, true});
  }
  return {};
}

Result<> update(Call& call) {
  TRY(refuse_if_external(call, Deed::update));
  TRY(refuse_one_run(call.subject, "updated"));
  TRY(check_may_reach_in(call));
  const Workload& workload = call.subject.workload;
  const WorkloadSpec before = TRY(spec_of_subject(call, CapturedEnvironment::with));
  WorkloadSpec after = TRY(patched(call, before));
  TRY(control::check_update(before, after));
  TRY(control::settle_sweep_update(before, after));
  if (differ_only_in_sharing(before, after)) return share(call, before, std::move(after));
  Terms terms = TRY(admit_revision(call, before, after));
  TRY(vet_revision(call, after, terms));
  if (!control::have_same_dependencies(before, after)) TRY(resolve_dependencies(call, after));
  const bool replaces_waits = !control::have_same_dependencies(before, after);
  const bool keeps_replicas = has_replicas(workload) && differ_only_in_settings(before, after);
  const bool keeps_runs = workload.sweep && control::differ_only_in_extent(before, after);
  control::Submission submission =
      control::submission_of(std::move(after), terms, owner_of_subject(call), workload.uuid);
  submission.keeps_replicas = keeps_replicas;
  submission.keeps_runs = keeps_runs;
  call.services.secrets.seal_environment(submission.spec);
  std::vector<store::Load> loads;
  if (replaces_waits) {
    TRY(check_no_cycle(call, submission.waits));
    submission.replaces_waits = true;
    loads = loads_for(submission.waits);
  }
  TRY(prepare_sweep_update(call, submission.header, loads));
  loads.push_back({{workload.id}});
  return commit_and_reply(call, std::move(loads), [&](State& state) {
    return with_warnings(state.update(workload.id, workload.revision, std::move(submission)),
                         terms);
  });
}

Result<> stop(Call& call) {
  const Workload& workload = call.subject.workload;
  const Target target = call.subject.target();
  const auto verb = TRY(call.flag("waitingOnly")) ? &State::stop_waiting : &State::stop;
  // Held runs are not in memory.
  std::vector<store::Load> loads;
  if (workload.runs.stopped > 0) loads.push_back({target, true});
  return commit_and_reply(call, std::move(loads),
                          [&](State& state) { return (state.*verb)(target, call.caller.name); });
}

/// The subject's runs that have ended, and the workloads that it still waits for.
std::vector<store::Load> loads_to_run_again(const Subject& subject, bool completed_too) {
  std::vector<store::Load> loads = loads_for(subject.workload.waits);
  loads.push_back({subject.target(), true, completed_too});
  return loads;
}

Result<> resume(Call& call) {
  TRY(refuse_if_external(call, Deed::resume));
  TRY(prepare_to_run_again(call));
  const auto verb = TRY(call.flag("failedOnly")) ? &State::resume_failed : &State::resume;
  return commit_and_reply(call, loads_to_run_again(call.subject, false),
                          [&](State& state) { return (state.*verb)(call.subject.target()); });
}

Result<> restart(Call& call) {
  TRY(refuse_if_external(call, Deed::restart));
  TRY(prepare_to_run_again(call));
  const bool then_holds = TRY(call.flag("hold"));
  return commit_and_reply(call, loads_to_run_again(call.subject, true), [&](State& state) {
    return then_holds ? state.restart_held(call.subject.target(), call.caller.name)
                      : state.restart(call.subject.target());
  });
}

Result<> hold(Call& call) {
  TRY(refuse_if_external(call, Deed::hold));
  const Target target = call.subject.target();
  return commit_and_reply(call, {{target, true}},
                          [&](State& state) { return state.hold(target, call.caller.name); });
}

Result<> release(Call& call) {
  TRY(refuse_if_external(call, Deed::release));
  TRY(prepare_to_run_again(call));
  return commit_and_reply(call, loads_to_run_again(call.subject, false),
                          [&](State& state) { return state.release(call.subject.target()); });
}

/// Refuses to delete a directory that another workload works in.
Result<> refuse_if_host(const Call& call, std::int64_t id) {
  return call.services.store.read([&](store::Database& database) -> Result<> {
    const auto guest = TRY(store::find_guest(database, id));
    if (!guest) return {};
    if (!scope_of(call).has(TRY(load_subject(database, {*guest})).workload)) {
      return fail(ErrorCode::Conflict,
                  formatted("somebody else's workload works in the directory of workload {}", id),
                  "try again later, or ask an administrator");
    }
    return fail(ErrorCode::Conflict,
                formatted("workload {} works in the directory of workload {}", *guest, id),
                formatted("let {} complete, or delete it first", *guest));
  });
}

Result<> remove(Call& call) {
  TRY(refuse_one_run(call.subject, "deleted"));
  const std::int64_t id = call.subject.workload.id;
  TRY(refuse_if_host(call, id));
  return commit_and_reply(
      call, {{{id}}}, [&](State& state) { return state.remove(id, call.caller.name); }, 202);
}

}  // namespace

std::vector<Route> change_routes() {
  using enum Permission;
  constexpr Content workload = json_of<WorkloadReport>;
  constexpr Content spec = json_of<WorkloadSpec>;
  return {
      Route("POST", "/api/v1/workloads", member, submit, "submitWorkload",
            "Submit a workload, as a spec or a Kubernetes manifest")
          .takes(spec)
          .gives(workload, 201),
      Route("PATCH", "/api/v1/workloads/{id}", owner, update, "updateWorkload",
            "Make a new revision of the spec, by a JSON merge patch")
          .takes(spec)
          .gives(workload),
      Route("DELETE", "/api/v1/workloads/{id}", owner, remove, "deleteWorkload",
            "Stop it, and remove its logs and its own directory")
          .gives(workload, 202),
      Route("POST", "/api/v1/workloads/{id}/stop", workload_steward, stop, "stopWorkload",
            "Send TERM, and KILL after the grace period")
          .takes({{"waitingOnly", "boolean", "Stop only the runs that are pending or held"}})
          .gives(workload),
      Route("POST", "/api/v1/workloads/{id}/resume", owner, resume, "resumeWorkload",
            "Queue what has stopped or failed as its next attempt")
          .takes({{"failedOnly", "boolean", "Leave alone the runs that are stopped"}})
          .gives(workload),
      Route("POST", "/api/v1/workloads/{id}/restart", owner, restart, "restartWorkload",
            "Stop it and queue it again")
          .takes({{"hold", "boolean", "Leave it held instead of queued"}})
          .gives(workload),
      Route("POST", "/api/v1/workloads/{id}/hold", workload_steward, hold, "holdWorkload",
            "Keep its pending runs from starting")
          .gives(workload),
      Route("POST", "/api/v1/workloads/{id}/release", owner, release, "releaseWorkload",
            "Queue its held runs again")
          .gives(workload),
      Route("GET", "/api/v1/workloads/{id}/copy", owner, propose_copy, "proposeCopy",
            "Show the spec that a copy begins with, under a fresh name")
          .gives(spec),
      Route("POST", "/api/v1/workloads/{id}/copy", owner, copy, "copyWorkload",
            "Submit its spec again under a fresh name, changed by a JSON merge patch")
          .takes(spec)
          .gives(workload, 201),
  };
}

}  // namespace drover::api
