#include "engines/slurm/job.h"

#include <algorithm>

namespace drover::engines::slurm {

const PoolConfig* Desk::pool(std::string_view name) const {
  const auto found = std::ranges::find(config.pools, name, &PoolConfig::name);
  return found == config.pools.end() ? nullptr : &*found;
}

bool Desk::report(Job& job, Observation seen) {
  std::string digest =
      formatted("{} {} {} {}", static_cast<int>(seen.kind), job.restarts,
                seen.expected_start.value_or(TimePoint()).time_since_epoch().count(), seen.message);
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
