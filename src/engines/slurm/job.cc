#include "engines/slurm/job.h"

#include <algorithm>

namespace drover::engines::slurm {

void Job::take_back() {
  if (has_started) return;
  if (step >= Step::unsure || !is_trusted) {
    own_cause = {.reason = Reason::Cancelled};
  } else {
    must_stop = true;  // It has not been released.
  }
}

void Desk::take_up(const KnownPod& pod) {
  Job& job = jobs[pod.key] = {.place = {pod.shared_dir, pod.uid, pod.key},
                              .asked = pod.pods,
                              .step = pod.is_external ? Job::Step::released : Job::Step::unsure,
                              .id = pod.engine_id,
                              .restarts = pod.restarts,
                              .is_external = pod.is_external,
                              .is_trusted = !pod.handle.empty(),
                              .has_started = pod.has_started,
                              .must_stop = pod.stopping};
  // Until its files can be read, this leaves it in the phase that it has.
  if (pod.has_started && !pod.is_external) job.standing.kind = Observation::Kind::preparing;
  // With no id it was never released, so it has not run. It is asked for, and then looked for.
  if (job.id.empty()) job.step = Job::Step::doubtful;
  if (pod.withdrawing) job.take_back();
  if (job.id.empty() && job.is_trusted && !job.must_stop) {
    report(job, {.kind = Observation::Kind::absent});
  }
}

const PoolConfig* Desk::pool(std::string_view name) const {
  const auto found = std::ranges::find(config.pools, name, &PoolConfig::name);
  return found == config.pools.end() ? nullptr : &*found;
}

bool Desk::report(Job& job, Observation seen) {
  std::string digest = formatted(
      "{} {} {} {}", static_cast<int>(seen.kind), job.restarts,
      seen.expected_start.value_or(seen.until.value_or(TimePoint())).time_since_epoch().count(),
      seen.message);
  if (std::exchange(job.last_report, digest) == digest) return false;
  seen.key = job.place.key;
  seen.engine_id = job.id;
  seen.restarts = job.restarts;
  if (seen.kind == Observation::Kind::exited && !seen.is_requeued) {
    job.step = Job::Step::ended;
    job.request.reset();
  }
  if (observer.on_pod) observer.on_pod(std::move(seen));
  return true;
}

void Desk::give_up(Job& job, Reason reason, std::string message) {
  report(job, {.kind = Observation::Kind::exited,
               .message = std::move(message),
               .finished_at = now(),
               .reason = reason});
}

}  // namespace drover::engines::slurm
