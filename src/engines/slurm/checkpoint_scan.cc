#include "engines/slurm/checkpoint_scan.h"

#include <utility>

namespace drover::engines::slurm {
namespace {

constexpr Duration longest_turn = 500ms;
constexpr int pause_between_scans = 6;  // In intervals.

}  // namespace

void CheckpointScan::go_on() {
  if (Clock::now() < due_) return;
  const Clock::time_point deadline = Clock::now() + longest_turn;
  auto entry = desk_.jobs.lower_bound(std::exchange(next_key_, {}));
  for (; entry != desk_.jobs.end(); ++entry) {
    const auto& [key, job] = *entry;
    if (Clock::now() > deadline) {
      next_key_ = key;
      return;
    }
    const PoolConfig* pool = desk_.pool(job.pool());
    if (!job.has_started || job.is_external || job.step == Job::Step::ended || pool == nullptr ||
        pool->is_shared()) {
      continue;
    }
    const Result<Traces> traces = desk_.files.read(job.place, job.restarts);
    if (!traces || !traces->checkpoint_at || !desk_.observer.on_pod) continue;
    desk_.observer.on_pod({.kind = Observation::Kind::checkpointed,
                           .key = key,
                           .checkpoint_at = traces->checkpoint_at,
                           .restarts = job.restarts});
  }
  due_ = Clock::now() + desk_.config.slurm.poll_interval * pause_between_scans;
}

}  // namespace drover::engines::slurm
