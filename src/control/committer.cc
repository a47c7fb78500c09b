#include "control/committer.h"

#include "base/log.h"

namespace drover::control {
namespace {

/// How long a change that nobody waits for, such as "it has started", may wait for company.
constexpr Duration unhurried_delay = 3ms;
constexpr Duration reload_interval = 1s;

}  // namespace

Committer::Committer(store::Store& store, Hooks hooks)
    : store_(store), hooks_(std::move(hooks)), thread_([this] { run(); }) {}

Committer::~Committer() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  added_.notify_one();
  thread_.join();
}

void Committer::add(Batch batch) {
  std::unique_lock lock(mutex_);
  is_awaited_ = is_awaited_ || !batch.waiters.empty() || !batch.journal.actions.empty();
  batches_.push_back(std::move(batch));
  if (!is_awaited_ && batches_.size() > 1) return;
  lock.unlock();
  added_.notify_one();
}

void Committer::run() {
  for (;;) {
    const std::vector<Batch> batches = take();
    commit(batches);
    if (needs_reload_) reload();
    const std::scoped_lock lock(mutex_);
    if (is_stopping_ && batches_.empty()) return;
  }
}

std::vector<Batch> Committer::take() {
  std::unique_lock lock(mutex_);
  added_.wait_for(lock, needs_reload_ ? reload_interval : 24h,
                  [&] { return !batches_.empty() || is_stopping_; });
  added_.wait_for(lock, unhurried_delay, [&] { return is_awaited_ || is_stopping_; });
  is_awaited_ = false;
  return std::exchange(batches_, {});
}

void Committer::commit(const std::vector<Batch>& batches) {
  std::vector<const store::Changes*> changes;
  for (const Batch& batch : batches) {
    const store::Changes& own = batch.journal.changes;
    if (batch.epoch == epoch_ && !own.empty()) changes.push_back(&own);
  }
  if (!changes.empty()) {
    if (const Result<> committed = store_.commit(changes, batches.back().next_id); !committed) {
      if (committed.error().message != last_failure_.message)
        log_warning(committed.error().message);
      last_failure_ = committed.error();
      needs_reload_ = true;
      ++epoch_;
    }
  }
  for (const Batch& batch : batches) {
    const bool is_committed = batch.epoch == epoch_;
    if (is_committed) hooks_.act(batch.journal);
    for (const auto& waiter : batch.waiters)
      waiter(is_committed ? Result<>() : fail(last_failure_));
  }
}

void Committer::reload() {
  Result<store::LiveState> stored = store_.read(store::load_live_state);
  if (!stored) return log_warning(stored.error().message);
  needs_reload_ = false;
  hooks_.start_over(std::move(*stored), epoch_);
}

}  // namespace drover::control
