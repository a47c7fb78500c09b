#include "serving/steward.h"

#include <algorithm>
#include <utility>

#include "control/control.h"
#include "telemetry/series_store.h"

namespace drover::serving {
namespace {

/// However seldom metrics are taken, load is answered this soon.
constexpr Duration longest_window = 10s;

constexpr Duration time_between_like_orders = 1s;

}  // namespace

Steward::Steward(const Parts& parts, std::function<void()> ring)
    : parts_(parts),
      balancer_(std::make_shared<Balancer>(std::move(ring))),
      reported_(balancer_->figures()) {}

void Steward::update(const store::Service& service) {
  balancer_->update(service);
  if (service.workload.revision != workload_.revision || service.is_stopped != is_stopped_) {
    window_.reset();
  }
  workload_ = service.workload;
  rules_ = service.rules;
  is_stopped_ = service.is_stopped;
  is_rolling_out_ = service.is_rolling_out;
  has_changed_ = true;
}

Moment Steward::attend(bool is_tick, Duration interval, Orders& orders) {
  const Chores chores = balancer_->take_chores();
  for (const auto& replica : chores.to_knock) {
    parts_.port_links.knock(replica->address,
                            [balancer = balancer_, replica](const Result<>& answer) {
                              balancer->hear(*replica, answer.has_value());
                            });
  }
  for (const auto& replica : chores.to_greet) {
    greeter_.greet(replica->address, [balancer = balancer_, replica](bool is_ready) {
      balancer->hear(*replica, is_ready);
    });
  }
  for (const auto& replica : chores.answering) {
    orders.changes.emplace_back([replica](control::State& state) {
      state.note_answering(replica->target, replica->attempt);
    });
  }
  for (const auto& replica : chores.drained) {
    const std::int64_t position = replica->target.position.value_or(0);
    if (!parts_.may_retire({workload_.id, position, replica->attempt})) continue;
    orders.changes.emplace_back(
        [replica](control::State& state) { state.retire(replica->target, replica->attempt); });
  }
  const bool is_due = is_tick || has_changed_;
  if (!is_stopped_ && (is_due || balancer_->load().desired == 0)) scale(interval, orders);
  if (is_due) find_hindrance(orders);
  has_changed_ = false;
  return chores.next;
}

void Steward::scale(Duration interval, Orders& orders) {
  const Duration window = std::min(interval, longest_window);
  if (std::exchange(window_, window) != window) autoscaler_.configure(rules_, window);
  Load load = balancer_->load();
  load.is_rolling_out = is_rolling_out_;
  const Moment present = net::Clock::now();
  Decision decision = autoscaler_.decide(present, load);
  if (decision.replicas == load.desired) {
    order_again_at_ = {};
    return;
  }
  if (decision.replicas == ordered_ && present < order_again_at_) return;
  ordered_ = decision.replicas;
  order_again_at_ = present + time_between_like_orders;
  orders.changes.emplace_back(
      [id = workload_.id, decision = std::move(decision)](control::State& state) {
        state.scale(id, decision.replicas, decision.why);
      });
}

/// Why a run is pending is not stored, and is worked out only while somebody may be told.
void Steward::find_hindrance(Orders& orders) {
  if (workload_.runs.pending == 0) return balancer_->explain("");
  const Load load = balancer_->load();
  const bool has_traffic = std::exchange(arrivals_explained_, load.arrivals) != load.arrivals;
  if (!has_changed_ && !has_traffic && load.open == 0) return;
  orders.questions.emplace_back(
      [id = workload_.id, balancer = balancer_](const control::State& state) {
        control::Explanation explanation = state.explain({id})[id];
        if (explanation.ahead) control::conceal_ahead(explanation.message, *explanation.ahead);
        balancer->explain(std::move(explanation.message));
      });
}

void Steward::report() {
  Figures figures = balancer_->figures();
  const auto span = std::chrono::round<Duration>(figures.at - reported_.at);
  if (span <= 0ms) return;
  parts_.series.add({workload_.id}, now(), span, readings_between(reported_, figures));
  reported_ = std::move(figures);
}

}  // namespace drover::serving
