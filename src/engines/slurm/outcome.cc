#include "engines/slurm/outcome.h"

#include <algorithm>

#include "base/text.h"
#include "engines/pod_launch.h"
#include "model/gang.h"

namespace drover::engines::slurm {
namespace {

using Kind = Observation::Kind;

Reason reason_for(std::string_view reason) {
  const auto has = [&](std::string_view part) { return reason.find(part) != std::string::npos; };
  if (reason == "Resources") return Reason::Resources;
  if (reason == "Priority") return Reason::Priority;
  if (reason == "BeginTime") return Reason::BeginTime;
  if (reason == "Licenses") return Reason::Licenses;
  if (reason == "Dependency") return Reason::Dependency;
  if (is_among(reason, "PartitionDown PartitionInactive")) return Reason::QueueClosed;
  if (has("NodeNotAvail") || has("NodeDown") || has("DOWN, DRAINED")) return Reason::Drained;
  if (has("PerJob") || has("PerNode") ||
      is_among(reason, "PartitionConfig PartitionNodeLimit PartitionTimeLimit BadConstraints")) {
    return Reason::NeverFits;
  }
  if (has("PerUser") || reason.starts_with("AssocMax")) return Reason::UserLimit;
  if (has("Grp") || has("Limit") || has("PerAccount")) return Reason::OverLimit;
  return Reason::EngineQueue;
}

std::string with_output(std::string message, const Traces* traces) {
  if (traces == nullptr || traces->slurm_output.empty()) return message;
  return formatted("{}: {}", message, traces->slurm_output);
}

/// For a job that Slurm saw end by itself.
void explain_own_end(const JobRecord& run, const Traces* traces, Observation& seen) {
  const bool is_recorded = traces != nullptr && traces->ending;
  if (is_recorded && seen.reason != Reason::Cancelled) return;
  // With no mark of its release either, the directory has gone, and the claim may have too.
  const bool never_began = traces != nullptr && !traces->claimed_at &&
                           (traces->was_released || !traces->slurm_output.empty());
  if (run.state == "FAILED" && (!has_run(run) || never_began)) {
    seen.reason = Reason::LaunchFailure;
    seen.message = with_output(formatted("Slurm's job {} failed before its command began{}", run.id,
                                         run.reason.empty() ? "" : formatted(" ({})", run.reason)),
                               traces);
    if (has_run(run)) seen.message += ". If that recurs, run `drover doctor`";
    return;
  }
  seen.reason = run.state == "FAILED" ? std::optional(Reason::NonZeroExit) : std::nullopt;
  if (is_recorded) return;
  seen.message = run.signal != 0 ? formatted("It was ended by signal {}", run.signal)
                                 : formatted("It exited with code {}", run.exit_code);
}

/// For a job that Slurm ended.
std::pair<Reason, std::string> cause_of(const JobRecord& run) {
  if (is_among(run.state, "NODE_FAIL BOOT_FAIL")) {
    return {Reason::NodeFailure, formatted("Slurm lost a node of job {}", run.id)};
  }
  if (run.state == "PREEMPTED") {
    return {Reason::Preempted, formatted("Slurm preempted job {}", run.id)};
  }
  if (run.state == "REQUEUED") return {Reason::Requeued, formatted("Job {} was requeued", run.id)};
  const std::string message = formatted("Slurm's job {} ended as {}", run.id, run.state);
  if (is_among(run.state, "TIMEOUT DEADLINE")) return {Reason::TimeLimit, message};
  if (run.state == "OUT_OF_MEMORY") return {Reason::OutOfMemory, message};
  if (run.state == "LAUNCH_FAILED") return {Reason::LaunchFailure, message};
  return {Reason::Cancelled, formatted("Slurm's job {} was cancelled", run.id)};
}

/// What slurmstepd last gave as its reason for ending the job, as a state.
std::optional<std::string> state_in_output(std::string_view output) {
  constexpr std::string_view lead = "DUE TO ";
  const auto at = output.rfind(lead);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view cause = output.substr(at + lead.size());
  if (cause.starts_with("PREEMPTION")) return "PREEMPTED";
  if (cause.starts_with("TIME LIMIT")) return "TIMEOUT";
  if (cause.starts_with("NODE FAILURE")) return "NODE_FAIL";
  return std::nullopt;
}

}  // namespace

Stage stage_of(const JobRecord& job) {
  const std::string& state = job.state;
  if (is_among(state, "RUNNING SIGNALING RESIZING")) return Stage::running;
  if (is_among(state,
               "PENDING CONFIGURING REQUEUED REQUEUE_HOLD REQUEUE_FED SPECIAL_EXIT "
               "RESV_DEL_HOLD")) {
    return Stage::waiting;
  }
  if (is_among(state, "SUSPENDED STOPPED")) return Stage::suspended;
  if (is_among(state,
               "COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE "
               "OUT_OF_MEMORY REVOKED LAUNCH_FAILED")) {
    return Stage::ended;
  }
  return Stage::ending;
}

bool has_run(const JobRecord& run) {
  return run.start && !run.nodes.empty() && run.state != "BOOT_FAIL";
}

Observation waiting_of(const JobRecord& job) {
  std::string why = job.reason;
  if (job.state != "PENDING") why = why.empty() ? job.state : formatted("{}, {}", job.state, why);
  return {.kind = Kind::queued,
          .message = formatted("It waits in Slurm as job {}{}", job.id,
                               why.empty() ? "" : formatted(" ({})", printable(why))),
          .expected_start = job.start,
          .reason = reason_for(job.reason)};
}

std::vector<Placement> room_of(const JobRecord& job, const std::string& pool,
                               std::optional<Bytes> asked) {
  Bytes memory = asked.value_or(job.total.memory);
  if (job.total.memory > Bytes{}) memory = std::min(memory, job.total.memory);
  if (job.nodes.empty()) return {};
  const std::vector<int> cards(static_cast<std::size_t>(job.total.gpus.count / 1000));
  std::vector<Placement> room = divide({pool, {}, {job.total.gpus, job.total.cpus, memory}, cards},
                                       {{.count = std::ssize(job.nodes)}});
  for (std::size_t rank = 0; rank < room.size(); ++rank) {
    room[rank].node = job.nodes[rank];
    room[rank].gpus.clear();
  }
  return room;
}

Observation ending_of(const JobRecord& run, const Traces* traces) {
  const bool is_recorded = traces != nullptr && traces->ending;
  Observation seen = is_recorded ? *traces->ending : Observation{};
  seen.kind = Kind::exited;
  seen.started_at = has_run(run) ? run.start : std::nullopt;
  seen.finished_at = run.end.value_or(run.start.value_or(run.submitted_at));
  const bool is_own_end = is_among(run.state, "COMPLETED FAILED");
  if (!is_recorded && has_run(run) && (is_own_end || run.signal != 0 || run.exit_code != 0)) {
    seen.exit_code = run.signal != 0 ? 128 + run.signal : run.exit_code;
    if (run.signal != 0) seen.signal = run.signal;
  }
  // In its time of grace it is sent TERM, and Slurm takes what follows for its own end.
  const bool gave_way = run.was_preempted &&
                        (run.state == "FAILED" || (is_own_end && seen.reason == Reason::Cancelled));
  if (gave_way) {
    std::tie(seen.reason, seen.message) = cause_of({.id = run.id, .state = "PREEMPTED"});
  } else if (is_own_end) {
    explain_own_end(run, traces, seen);
  } else {
    std::tie(seen.reason, seen.message) = cause_of(run);
    if (seen.reason == Reason::Cancelled || seen.reason == Reason::TimeLimit) {
      for (PodFate& pod : seen.pods) pod.failed_first = false;
    }
  }
  seen.did_work = seen.started_at && (seen.did_work || seen.reason != Reason::LaunchFailure ||
                                      seen.finished_at - *seen.started_at > longest_free_launch);
  return seen;
}

Observation ending_of(const std::string& id, const Traces& traces, TimePoint now) {
  Observation seen = traces.ending.value_or(Observation{});
  seen.kind = Kind::exited;
  seen.started_at = traces.claimed_at;
  const std::string lead = "Slurm has forgotten " + (id.empty() ? "its job" : "job " + id);
  seen.finished_at = std::min(traces.exited_at.value_or(now), now);
  if (!traces.claimed_at) {
    seen.reason = Reason::Lost;
    seen.message = with_output(lead + ", and nothing tells how it ended", &traces);
  } else if (!traces.ending) {
    seen.reason = Reason::NodeFailure;
    seen.message = lead + ", whose runner recorded no end";
    seen.did_work = traces.exited_at.has_value();
  } else {
    if (seen.reason == Reason::Cancelled) {
      std::tie(seen.reason, seen.message) =
          cause_of({.id = id, .state = state_in_output(traces.slurm_output).value_or("CANCELLED")});
    }
    seen.did_work = seen.did_work || seen.finished_at - *seen.started_at > longest_free_launch;
  }
  return seen;
}

std::string state_before_requeue(const Traces& traces) {
  if (traces.claimed_at && !traces.exited_at) return "NODE_FAIL";
  const auto state = state_in_output(traces.slurm_output);
  return state && state != "TIMEOUT" ? *state : "REQUEUED";
}

Observation as_requeue(Observation ending, const std::string& id) {
  ending.is_requeued = true;
  if (ending.reason == Reason::Preempted || ending.reason == Reason::NodeFailure) {
    ending.message += ", and queued it again";
  } else {
    ending.reason = Reason::Requeued;
    ending.message = formatted("Slurm queued job {} again", id);
  }
  return ending;
}

}  // namespace drover::engines::slurm
