#include "serving/errand.h"

#include <algorithm>

namespace drover::serving {
namespace {

/// Between looks at whether a client that waits is still there.
constexpr Duration watch_interval = 100ms;

/// A request may fail to be delivered this often, however long it has waited.
constexpr int setbacks_forgiven = 3;

Microseconds between(Moment earlier, Moment later) {
  return std::chrono::floor<Microseconds>(later - earlier);
}

}  // namespace

Errand::~Errand() {
  if (replica_) finish({});
}

std::optional<Denial> Errand::seek(const std::function<bool()>& is_abandoned) {
  if (replica_) replica_->idle.close_all();
  Balancer::Lock lock(balancer_.mutex_);
  balancer_.advance();
  std::optional<Kind> kind = replica_ ? enter_again() : enter();
  if (!kind && !replica_) kind = await(lock, is_abandoned);
  if (!kind) return std::nullopt;
  if (kind == Kind::overdue || kind == Kind::abandoned) tell_autoscaler();
  if (kind != Kind::abandoned) ++balancer_.figures_.failed;
  return Denial{*kind, balancer_.rules_, balancer_.figures_.ready, balancer_.hindrance_};
}

void Errand::finish(const Ending& ending) {
  if (ending.was_dropped) replica_->idle.close_all();
  const Balancer::Lock lock(balancer_.mutex_);
  const Moment now = balancer_.advance();
  Figures& figures = balancer_.figures_;
  if (ending.verdict == Ending::Verdict::succeeded) ++figures.succeeded;
  if (ending.verdict == Ending::Verdict::failed) ++figures.failed;
  if (ending.is_timed) {
    figures.latency.add(between(arrived_at_, now));
    tell_autoscaler();
  }
  if (ending.first_token_at) figures.first_token.add(between(arrived_at_, *ending.first_token_at));
  if (ending.was_dropped) balancer_.distrust(*replica_, Replica::Trust::doubted);
  release();
  balancer_.serve_queue();
}

std::optional<Denial::Kind> Errand::enter() {
  const Figures& figures = balancer_.figures_;
  arrived_at_ = figures.at;
  if (balancer_.is_closed_) return Kind::closed;
  ++balancer_.arrivals_;
  if (figures.desired == 0) balancer_.ring_();
  if (figures.running + figures.waiting >= most_open_) return Kind::crowded;
  if (figures.waiting == 0 && balancer_.give_replica(*this, Replica::Trust::doubted))
    return std::nullopt;
  if (figures.waiting >= balancer_.rules_.max_waiting) return Kind::full;
  line_up();
  return std::nullopt;
}

std::optional<Denial::Kind> Errand::enter_again() {
  balancer_.distrust(*replica_, Replica::Trust::silent);
  release();
  if (balancer_.is_closed_) return Kind::closed;
  ++setbacks_;
  const bool is_overdue = balancer_.figures_.at >= arrived_at_ + balancer_.rules_.wait_timeout;
  if (is_overdue && setbacks_ > setbacks_forgiven) return Kind::overdue;
  line_up();
  balancer_.serve_queue();
  return std::nullopt;
}

std::optional<Denial::Kind> Errand::await(Balancer::Lock& lock,
                                          const std::function<bool()>& is_abandoned) {
  while (!is_turned_away_) {
    const Moment due = arrived_at_ + balancer_.rules_.wait_timeout;
    if (!replica_) called_.wait_until(lock, std::min(due, net::Clock::now() + watch_interval));
    lock.unlock();
    const bool has_left = is_abandoned();
    lock.lock();
    const bool is_overdue = balancer_.advance() >= due;
    if (is_turned_away_) break;
    if (replica_ && !has_left) return std::nullopt;
    if (!has_left && !is_overdue) continue;
    leave_line();
    return has_left ? Kind::abandoned : Kind::overdue;
  }
  return Kind::closed;
}

void Errand::line_up() {
  std::deque<Errand*>& queue = balancer_.queue_;
  const auto arrival = [](const Errand* errand) { return errand->arrived_at_; };
  queue.insert(std::ranges::upper_bound(queue, arrived_at_, {}, arrival), this);
  ++balancer_.figures_.waiting;
}

/// It may have been given a replica meanwhile.
void Errand::leave_line() {
  balancer_.figures_.waiting -= static_cast<int>(std::erase(balancer_.queue_, this));
  if (replica_) release();
  balancer_.serve_queue();
}

void Errand::release() {
  --replica_->requests_;
  --balancer_.figures_.running;
  if (replica_->stored_.is_leaving && replica_->requests_ == 0) balancer_.ring_();
  replica_.reset();
}

/// One that came before the latest replica was ready says nothing of how they cope now.
void Errand::tell_autoscaler() {
  if (arrived_at_ < balancer_.grown_at_) return;
  ++balancer_.timed_;
  balancer_.timed_time_ += between(arrived_at_, balancer_.figures_.at);
}

}  // namespace drover::serving
