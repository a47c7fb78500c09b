#include "serving/fleet.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "base/log.h"
#include "control/control.h"
#include "store/store.h"

namespace drover::serving {
namespace {

constexpr Duration longest_tick = 1s;

/// What is lost with a failed commit is ordered again later.
void send(const Orders& orders, control::Control& control) {
  if (!orders.changes.empty()) {
    (void)control.change({.apply = [&](control::State& state) {
      for (const auto& change : orders.changes) change(state);
      return control::Accepted{};
    }});
  }
  if (orders.questions.empty()) return;
  control.ask([&](const control::State& state) {
    for (const auto& question : orders.questions) question(state);
    return true;
  });
}

}  // namespace

/// Wakes the thread. Balancers share it, since they may outlive the fleet.
class Fleet::Bell {
 public:
  void ring(std::optional<std::int64_t> changed = {}) {
    const std::scoped_lock lock(mutex_);
    if (changed) changed_.insert(*changed);
    has_rung_ = true;
    rung_.notify_one();
  }

  void await(Moment due) {
    std::unique_lock lock(mutex_);
    rung_.wait_until(lock, std::min(due, net::Clock::now() + 24h), [&] { return has_rung_; });
    has_rung_ = false;
  }

  std::set<std::int64_t> take_changes() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(changed_, {});
  }

  bool take_change(std::int64_t workload) {
    const std::scoped_lock lock(mutex_);
    return changed_.erase(workload) > 0;
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
  std::set<std::int64_t> changed_;
};

Fleet::Fleet() : bell_(std::make_shared<Bell>()) {}

Fleet::~Fleet() {
  stop();
}

void Fleet::note_change(std::int64_t workload) {
  bell_->ring(workload);
}

Result<> Fleet::start(const Parts& parts) {
  parts_ = std::make_unique<const Parts>(parts);
  for (const std::int64_t workload : TRY(parts.store.read(store::list_live_services))) {
    note_change(workload);
  }
  thread_ = std::thread([this] { run(); });
  return {};
}

void Fleet::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    for (auto& [id, steward] : stewards_) {
      steward.report();
      steward.balancer()->close();
    }
    stewards_.clear();
  }
  bell_->ring();
  if (thread_.joinable()) thread_.join();
}

Result<std::shared_ptr<Balancer>> Fleet::find(std::int64_t workload) {
  const std::scoped_lock lock(mutex_);
  if (is_stopping_) return fail(ErrorCode::Unavailable, "the server is stopping", "try again");
  if (bell_->take_change(workload) || !stewards_.contains(workload)) {
    Result<> refreshed = refresh(workload);
    bell_->ring();
    TRY(std::move(refreshed));
  }
  const auto found = stewards_.find(workload);
  return found == stewards_.end() ? nullptr : found->second.balancer();
}

std::vector<Figures> Fleet::figures() {
  std::vector<Figures> all;
  const std::scoped_lock lock(mutex_);
  all.reserve(stewards_.size());
  for (const auto& [id, steward] : stewards_) all.push_back(steward.balancer()->figures());
  return all;
}

void Fleet::run() {
  for (;;) {
    Orders orders;
    std::unique_lock lock(mutex_);
    if (is_stopping_) return;
    const Moment due = attend(orders);
    lock.unlock();
    send(orders, parts_->control);
    bell_->await(due);
  }
}

Moment Fleet::attend(Orders& orders) {
  const Duration interval = parts_->control.config()->metrics.interval;
  const Duration tick = std::min(interval, longest_tick);
  const Moment present = net::Clock::now();
  const bool is_tick = present >= next_tick_;
  if (is_tick) next_tick_ = present + tick;

  std::set<std::int64_t> changed = bell_->take_changes();
  if (is_tick) changed.insert(unread_.begin(), unread_.end());
  for (const std::int64_t workload : changed) (void)refresh(workload);

  const bool reports = is_tick && present + tick / 2 >= reported_at_ + interval;
  if (reports) reported_at_ = present;
  Moment due = stewards_.empty() && unread_.empty() ? net::never : next_tick_;
  for (auto& [id, steward] : stewards_) {
    due = std::min(due, steward.attend(is_tick, interval, orders));
    if (reports) steward.report();
  }
  return due;
}

Result<> Fleet::refresh(std::int64_t workload) {
  const auto loaded = parts_->store.read(
      [&](store::Database& database) { return store::load_service(database, workload); });
  if (!loaded) {
    if (unread_.insert(workload).second) {
      log_warning(formatted("cannot read the replicas of workload {}: {}", workload,
                            loaded.error().message));
    }
    return fail(loaded.error());
  }
  unread_.erase(workload);
  const std::optional<store::Service>& service = *loaded;
  if (service && !has_ended(service->workload.phase)) {
    const auto ring = [bell = bell_] { bell->ring(); };
    stewards_.try_emplace(workload, *parts_, ring).first->second.update(*service);
  } else if (auto gone = stewards_.extract(workload)) {
    if (service) {
      gone.mapped().update(*service);
      gone.mapped().report();
    }
    gone.mapped().balancer()->close();
  }
  return {};
}

}  // namespace drover::serving
