#include "serving/balancer.h"

#include <algorithm>
#include <map>

#include "serving/errand.h"

namespace drover::serving {
namespace {

/// A replica is tried after a tenth of the time for which it has been silent, within these.
constexpr net::Clock::duration shortest_pause = 10ms;
constexpr net::Clock::duration longest_pause = 1s;

constexpr Duration time_to_commit = 1s;

bool take_if_due(Moment& due, Moment now) {
  if (due > now) return false;
  due = now + time_to_commit;
  return true;
}

}  // namespace

Replica::Replica(std::int64_t workload, const store::Replica& stored)
    : target{workload, stored.position},
      attempt(stored.attempt),
      address{.key = stored.key,
              .port = stored.port,
              .variable = std::string(stored.port == 0 ? port_variable : "")},
      stored_(stored),
      trust_(stored.has_answered ? Trust::answers : Trust::silent) {}

void Balancer::update(const store::Service& service) {
  const Lock lock(mutex_);
  advance();
  std::map<std::int64_t, std::shared_ptr<Replica>> known;
  for (const auto& replica : replicas_) known[replica->stored_.position] = replica;
  replicas_.clear();
  replicas_.reserve(service.replicas.size());
  for (const store::Replica& stored : service.replicas) {
    std::shared_ptr<Replica> replica = known[stored.position];
    if (!replica || replica->attempt != stored.attempt || replica->address.key != stored.key) {
      replica = std::make_shared<Replica>(service.workload.id, stored);
    }
    replica->stored_ = stored;
    replicas_.push_back(std::move(replica));
  }
  rules_ = service.rules;
  is_closed_ = service.is_stopped;
  figures_.workload = service.workload.id;
  figures_.name = service.workload.name;
  figures_.project = service.workload.project;
  figures_.user = service.workload.user;
  figures_.desired = service.is_stopped ? 0 : service.desired;
  count_ready();
  if (is_closed_) turn_all_away();
  serve_queue();
}

void Balancer::close() {
  const Lock lock(mutex_);
  advance();
  is_closed_ = true;
  replicas_.clear();
  count_ready();
  turn_all_away();
}

void Balancer::explain(std::string hindrance) {
  const Lock lock(mutex_);
  hindrance_ = std::move(hindrance);
}

Chores Balancer::take_chores() {
  Chores chores;
  const Lock lock(mutex_);
  const Moment now = advance();
  for (const auto& replica : replicas_) {
    const store::Replica& stored = replica->stored_;
    if (stored.is_leaving) {
      if (replica->requests_ > 0 || !take_if_due(replica->retire_at_, now)) continue;
      // A server may wait for its connections to close before it exits.
      replica->idle.close_all();
      chores.drained.push_back(replica);
    } else if (replica->trust_ == Replica::Trust::answers) {
      replica->idle.close_old();
      if (stored.has_answered || !take_if_due(replica->report_at_, now)) continue;
      chores.answering.push_back(replica);
    } else if (stored.passes_probes && replica->knock_at_ > now) {
      chores.next = std::min(chores.next, replica->knock_at_);
    } else if (stored.passes_probes) {
      replica->tried_since_ = replica->tried_since_.value_or(now);
      replica->knock_at_ = net::never;
      (stored.is_probed || stored.has_answered ? chores.to_knock : chores.to_greet)
          .push_back(replica);
    }
  }
  return chores;
}

void Balancer::hear(Replica& replica, bool answers) {
  const Lock lock(mutex_);
  const Moment now = advance();
  const auto silence = now - replica.tried_since_.value_or(now);
  replica.knock_at_ = now + std::clamp(silence / 10, shortest_pause, longest_pause);
  replica.trust_ = answers ? Replica::Trust::answers : Replica::Trust::silent;
  if (answers) replica.tried_since_.reset();
  count_ready();
  serve_queue();
  ring_();
}

bool Balancer::is_available() {
  const Lock lock(mutex_);
  return !is_closed_ && (figures_.ready > 0 || figures_.desired == 0);
}

Load Balancer::load() {
  using Seconds = std::chrono::duration<double>;
  const Lock lock(mutex_);
  advance();
  return {.arrivals = arrivals_,
          .request_seconds = Seconds(figures_.running_time + figures_.waiting_time).count(),
          .timed = timed_,
          .timed_seconds = Seconds(timed_time_).count(),
          .open = figures_.running + figures_.waiting,
          .ready = figures_.ready,
          .desired = figures_.desired};
}

Figures Balancer::figures() {
  const Lock lock(mutex_);
  advance();
  return figures_;
}

Moment Balancer::advance() {
  const Moment now = std::chrono::floor<Microseconds>(net::Clock::now());
  const auto passed = std::chrono::floor<Microseconds>(now - figures_.at);
  figures_.running_time += passed * figures_.running;
  figures_.waiting_time += passed * figures_.waiting;
  figures_.at = now;
  return now;
}

bool Balancer::give_replica(Errand& errand, Replica::Trust least) {
  const auto rank = [](const Replica& each) { return std::pair(each.trust_, each.requests_); };
  const int limit = rules_.concurrency_limit.value_or(INT32_MAX);
  const std::size_t count = replicas_.size();
  std::size_t best = count;
  for (std::size_t step = 1; step <= count; ++step) {
    const std::size_t place = (turn_ + step) % count;
    const Replica& replica = *replicas_[place];
    if (!replica.is_wanted() || replica.trust_ > least || replica.requests_ >= limit) continue;
    if (best == count || rank(replica) < rank(*replicas_[best])) best = place;
  }
  if (best == count) return false;
  turn_ = best;
  ++replicas_[best]->requests_;
  ++figures_.running;
  errand.replica_ = replicas_[best];
  errand.deadline_ = rules_.request_timeout ? figures_.at + *rules_.request_timeout : net::never;
  return true;
}

void Balancer::serve_queue() {
  while (!queue_.empty() && give_replica(*queue_.front(), Replica::Trust::answers)) {
    queue_.front()->called_.notify_one();
    queue_.pop_front();
    --figures_.waiting;
  }
}

void Balancer::count_ready() {
  const auto is_ready = [](const auto& replica) { return replica->is_ready(); };
  const auto ready = static_cast<int>(std::ranges::count_if(replicas_, is_ready));
  if (ready > figures_.ready) grown_at_ = figures_.at;
  figures_.ready = ready;
}

void Balancer::distrust(Replica& replica, Replica::Trust trust) {
  if (trust <= replica.trust_) return;
  replica.trust_ = trust;
  count_ready();
  ring_();
}

void Balancer::turn_all_away() {
  for (Errand* errand : queue_) {
    errand->is_turned_away_ = true;
    errand->called_.notify_one();
  }
  queue_.clear();
  figures_.waiting = 0;
}

}  // namespace drover::serving
