// Phases and reasons in Slurm's words. docs/slurm-commands.md has the same tables.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "slurm_commands/views/job.h"

namespace drover::slurm_commands {
namespace {

struct StateName {
  std::string_view whole;
  std::string_view brief;
};

/// All of Slurm's, since a filter may name any.
constexpr std::array<StateName, 24> state_names{{
    {"PENDING", "PD"},    {"RUNNING", "R"},       {"SUSPENDED", "S"},     {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},  {"FAILED", "F"},        {"TIMEOUT", "TO"},      {"NODE_FAIL", "NF"},
    {"PREEMPTED", "PR"},  {"BOOT_FAIL", "BF"},    {"DEADLINE", "DL"},     {"OUT_OF_MEMORY", "OOM"},
    {"COMPLETING", "CG"}, {"CONFIGURING", "CF"},  {"RESIZING", "RS"},     {"RESV_DEL_HOLD", "RD"},
    {"REQUEUED", "RQ"},   {"REQUEUE_FED", "RF"},  {"REQUEUE_HOLD", "RH"}, {"REVOKED", "RV"},
    {"SIGNALING", "SI"},  {"SPECIAL_EXIT", "SE"}, {"STAGE_OUT", "SO"},    {"STOPPED", "ST"},
}};

std::string_view end_for(std::optional<Reason> reason) {
  if (!reason) return "COMPLETED";
  switch (*reason) {
    case Reason::NonZeroExit:
    case Reason::LaunchFailure:
    case Reason::Unhealthy:
    case Reason::Lost: return "FAILED";
    case Reason::TimeLimit: return "TIMEOUT";
    case Reason::OutOfGpuMemory:
    case Reason::OutOfMemory: return "OUT_OF_MEMORY";
    case Reason::Evicted:
    case Reason::NodeFailure: return "NODE_FAIL";
    case Reason::Preempted:
    case Reason::WindowEnded: return "PREEMPTED";
    case Reason::Restarting:
    case Reason::Requeued:
    case Reason::NextPool:
    case Reason::Held: return "REQUEUED";
    default: return "CANCELLED";
  }
}

std::string_view state_of_step(const StepReport& step) {
  if (!has_ended(step.phase)) return "RUNNING";
  const std::string_view end = end_for(step.reason);
  if (end == "OUT_OF_MEMORY" || end == "COMPLETED") return end;
  return end == "FAILED" && !step.signal ? end : "CANCELLED";
}

/// For a run that waits in a real Slurm, the word that its message ends with: "... (Priority)".
std::optional<std::string_view> slurms_own_reason(const Job& job) {
  const std::string_view message = job.attempt.message;
  if (!job.is_pending() || !message.starts_with("It waits in Slurm")) return std::nullopt;
  if (!message.ends_with(')')) return "None";
  const std::string_view word = message.substr(0, message.size() - 1).substr(message.find('(') + 1);
  return word.find(' ') == std::string_view::npos ? std::optional(word) : std::nullopt;
}

}  // namespace

std::string_view state_of(const Job& job) {
  if (!job.step && job.attempt.phase == Phase::Stopping) return "COMPLETING";
  // Whoever sees RUNNING may rely on the list of nodes, and pods are named as they start.
  if (!job.step && job.attempt.phase == Phase::Initializing && job.attempt.pods.size() > 1) {
    return "CONFIGURING";
  }
  return recorded_state_of(job);
}

std::string_view recorded_state_of(const Job& job) {
  if (job.step) return state_of_step(*job.step);
  if (job.is_pending()) return "PENDING";
  if (job.is_running() && job.attempt.phase != Phase::Stopping) {
    return job.attempt.reason == Reason::Suspended ? "SUSPENDED" : "RUNNING";
  }
  return end_for(job.attempt.reason);
}

std::string_view reason_of(const Job& job) {
  if (job.is_held()) return "JobHeldUser";
  if (const auto own = slurms_own_reason(job)) return *own;
  if (!job.attempt.reason) return "None";
  switch (*job.attempt.reason) {
    case Reason::Resources:
    case Reason::Preempting: return "Resources";
    case Reason::Priority: return "Priority";
    case Reason::Dependency: return "Dependency";
    case Reason::DependencyNeverSatisfied: return "DependencyNeverSatisfied";
    case Reason::BeginTime:
    case Reason::Requeued:
    case Reason::BackOff: return "BeginTime";
    case Reason::ArrayLimit: return "JobArrayTaskLimit";
    case Reason::NonPreemptibleOverQuota:
    case Reason::OverLimit: return "AssocGrpGRES";
    case Reason::UserLimit: return "QOSMaxGRESPerUser";
    case Reason::Licenses: return "Licenses";
    case Reason::QueueClosed: return "PartitionDown";
    case Reason::Drained: return "ReqNodeNotAvail";
    case Reason::NeverFits: return "PartitionConfig";
    case Reason::OutOfCredit: return "AssocGrpBillingMinutes";
    case Reason::NonZeroExit: return job.attempt.signal ? "JobLaunchFailure" : "NonZeroExitCode";
    case Reason::LaunchFailure: return "JobLaunchFailure";
    case Reason::TimeLimit: return "TimeLimit";
    case Reason::OutOfGpuMemory:
    case Reason::OutOfMemory: return "OutOfMemory";
    case Reason::NodeFailure: return "NodeDown";
    case Reason::Lost: return "SystemFailure";
    case Reason::EngineQueue: return "Priority";
    default: return "None";
  }
}

std::string_view short_state(std::string_view state) {
  return std::ranges::find(state_names, state, &StateName::whole)->brief;
}

std::optional<std::string> parse_state(std::string_view text) {
  for (const StateName& name : state_names) {
    if (to_lower(text) == to_lower(name.whole) || to_lower(text) == to_lower(name.brief)) {
      return std::string(name.whole);
    }
  }
  return std::nullopt;
}

std::string all_states() {
  std::vector<std::string> names;
  names.reserve(state_names.size());
  for (const StateName& name : state_names) names.emplace_back(name.whole);
  return join(names, ",");
}

}  // namespace drover::slurm_commands
