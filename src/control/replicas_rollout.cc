// How a new revision takes the place of an inference workload's old one, or is dropped.

#include <algorithm>

#include "base/text.h"
#include "control/replicas.h"
#include "model/serving.h"

namespace drover::control {
namespace {

/// What has become of a replica that is not ready.
std::string plight_of(const Run& run, const std::string& obstacle) {
  const bool waits = run.phase == Phase::Pending && run.failures == 0 && run.restarts == 0;
  if (waits) return formatted("could not start. {}", obstacle.empty() ? run.message : obstacle);
  if (run.failures + run.restarts > 0 && !run.not_before) {
    return formatted("ended {}", count_of(run.failures + run.restarts, "time"));
  }
  if (run.phase == Phase::Running) return "took no connection on its port";
  return formatted("was not ready. {}", run.message);
}

}  // namespace

void Replicas::take_up(LiveWorkload& workload, Step step) {
  std::optional<ServingState>& state = workload.record_.serving;
  if (state && state->rollout) state->rollout->since = step.now;
}

bool Replicas::roll_in_place(LiveWorkload& workload, Step step) {
  std::optional<Replicas> replicas = of(&workload, step);
  if (!replicas || !replicas->is_going()) return false;
  std::optional<Rollout>& rollout = replicas->state_.rollout;
  if (!rollout || std::exchange(rollout->is_in_place, true)) return false;
  replicas->tell("RollingOut", formatted("Revision {} goes on in place", rollout->revision));
  // Its time is to begin when its room is free.
  for (Run* run : replicas->wanted_of_latest()) {
    if (!replicas->is_ready(*run)) replicas->let_go(*run, "It starts once an old one has left");
  }
  return true;
}

void Replicas::revise(WorkloadHeader header, const ReplicaRules& rules, bool keeps_replicas) {
  const WorkloadHeader before = record_;
  const int port_before = std::exchange(state_.rules, rules).host_port;
  const auto is_running = [](const Run* run) { return run->phase == Phase::Running; };
  // What has never served and does not run now is nothing to fall back to.
  const bool rolls = !keeps_replicas && is_going() &&
                     (state_.rollout || state_.answers || state_.desired == 0 ||
                      std::ranges::any_of(wanted(), is_running));
  workload_.revise(std::move(header), rolls ? "once its replicas are ready" : "at once", step_);
  state_.desired = std::clamp(state_.desired, rules.least, rules.most);
  if (keeps_replicas) return;
  state_.dropped.reset();
  state_.why_dropped.clear();
  if (rolls) return begin_rollout(before, port_before);
  state_.rollout.reset();
  state_.revision = record_.revision;
  state_.answers = false;
}

/// One that overtakes another still falls back to the revision that last served in full.
void Replicas::begin_rollout(const WorkloadHeader& old, int old_host_port) {
  Rollout rollout = state_.rollout.value_or(Rollout{.old = old, .old_host_port = old_host_port});
  rollout.revision = record_.revision;
  rollout.since = step_.now;
  rollout.is_in_place =
      rollout.old_host_port != 0 && rollout.old_host_port == state_.rules.host_port;
  tell("RollingOut", formatted("Revision {} is to take the place of revision {}", rollout.revision,
                               state_.revision));
  state_.rollout = std::move(rollout);
}

void Replicas::settle_on_latest() {
  state_.answers = std::ranges::any_of(wanted_of_latest(),
                                       [&](const Run* run) { return has_answered(record_, *run); });
  state_.revision = latest();
  state_.rollout.reset();
}

const Run* Replicas::failed_newcomer() const {
  if (!state_.rollout) return nullptr;
  const bool is_late = state_.rollout->since + state_.rules.rollout_timeout <= step_.now;
  for (const Run* run : wanted_of_latest()) {
    if (run->phase == Phase::Failed || (is_late && !is_ready(*run))) return run;
  }
  return nullptr;
}

void Replicas::drop_rollout(const Run& newcomer, const std::string& obstacle) {
  if (!state_.rollout) return;
  Rollout rollout = *state_.rollout;
  std::string why =
      newcomer.phase == Phase::Failed
          ? formatted("Replica {} could not be launched. {}", newcomer.position, newcomer.message)
          : formatted("Within the {} of serving.rolloutTimeout, replica {} {}",
                      format_duration(state_.rules.rollout_timeout), newcomer.position,
                      plight_of(newcomer, obstacle));
  if (newcomer.phase != Phase::Pending || newcomer.failures + newcomer.restarts > 0) {
    why += formatted(". See `drover logs {}_{}`", record_.id, newcomer.position);
  } else if (!rollout.is_in_place && state_.desired > 0) {
    why +=
        ". A rollout needs room for one more replica; update it again and then `drover "
        "restart` it, which replaces the replicas in place";
  }
  const std::string verdict = formatted("Revision {} was dropped", rollout.revision);
  workload_.warn("RolloutDropped",
                 formatted("{}, and revision {} stays. {}", verdict, state_.revision, why), step_);
  for (Run* run : wanted_of_latest()) {
    if (!is_ready(*run)) let_go(*run, verdict);
  }
  state_.rollout.reset();
  state_.dropped = rollout.revision;
  state_.why_dropped = std::move(why);
  state_.rules.host_port = rollout.old_host_port;

  // The header's share of what with_settings_of keeps.
  const int restored = rollout.old.revision;
  rollout.old.name = record_.name;
  rollout.old.singleton = record_.singleton;
  rollout.old.depends_on_any = record_.depends_on_any;
  rollout.old.begin = record_.begin;
  workload_.revise(std::move(rollout.old),
                   formatted("at once, with the replicas of revision {}", state_.revision), step_);
  step_.journal.changes.revisions.push_back(
      {.workload = record_.id, .number = record_.revision, .restores = restored});
}

}  // namespace drover::control
