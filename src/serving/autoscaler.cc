#include "serving/autoscaler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace drover::serving {
namespace {

using Seconds = std::chrono::duration<double>;

/// Of a replica, so that a load just at the target adds none.
constexpr double tolerance = 0.01;

/// A rate is judged over the time that one replica is meant to take for so many requests.
constexpr double requests_for_a_rate = 5;
constexpr Seconds longest_window = 10min;

/// Latency tells that replicas are too few, but hardly by how many.
constexpr double most_growth_by_latency = 2;

}  // namespace

void Autoscaler::configure(const ServingRules& rules, Duration window) {
  rules_ = rules;
  window_ = window;
  is_fresh_ = true;
  if (rules_.metric == ScalingMetric::throughput && rules_.target > 0) {
    const Seconds enough = std::min(Seconds(requests_for_a_rate / rules_.target), longest_window);
    window_ = std::max(window_, std::chrono::ceil<Duration>(enough));
  }
  if (rules_.metric == ScalingMetric::concurrency && rules_.concurrency_limit) {
    rules_.target = std::min<double>(rules_.target, *rules_.concurrency_limit);
  }
}

Decision Autoscaler::decide(Moment now, const Load& load) {
  note_activity(now, load);
  remember(now, load);
  if (load.desired == 0) {
    needs_.clear();
    if (!is_wanted_) return {};
    return {within_bounds(rules_.activation_replicas), "a request has come"};
  }
  if (may_rest(now)) {
    return {0, "there has been no request for " + format_duration(rules_.scale_to_zero_after)};
  }
  Decision need = measure();
  if (need.replicas > load.desired) return need;
  hold(now, need.replicas);
  while (needs_.size() > 1 && needs_.front().at + rules_.scale_down_delay <= now) {
    needs_.pop_front();
  }
  const int held = needs_.front().replicas;
  if (held >= load.desired || load.is_rolling_out) return {load.desired};
  return {held, "no more have been needed for " + format_duration(rules_.scale_down_delay)};
}

void Autoscaler::note_activity(Moment now, const Load& load) {
  const bool has_traffic = load.open > 0 || load.arrivals != last_.arrivals;
  const bool begins = std::exchange(is_fresh_, false) || load.desired > last_.desired;
  const bool has_just_started = !has_served_ && load.ready > 0;
  if (has_traffic || last_.open > 0 || begins || has_just_started || load.is_rolling_out) {
    active_at_ = now;
  }
  if (begins || load.is_rolling_out) hold(now, load.desired);
  if (begins) needed_for_latency_ = load.desired;
  is_wanted_ = load.desired == 0 && (is_wanted_ || has_traffic);
  has_served_ = load.desired > 0 && (has_served_ || load.ready > 0);
}

void Autoscaler::remember(Moment now, const Load& load) {
  if (load.ready != last_.ready) steady_since_ = {now, load};
  last_ = load;
  samples_.push_back({now, load});
  while (samples_.size() > 2 && samples_[1].at + window_ <= now) samples_.pop_front();
}

void Autoscaler::hold(Moment now, int replicas) {
  while (!needs_.empty() && needs_.back().replicas <= replicas) needs_.pop_back();
  needs_.push_back({now, replicas});
}

/// A model may take longer to load than its first client waits.
bool Autoscaler::may_rest(Moment now) const {
  const Duration delay = has_served_ ? rules_.scale_to_zero_after
                                     : std::max(rules_.scale_to_zero_after, rules_.rollout_timeout);
  return rules_.min_replicas == 0 && now > active_at_ && now >= active_at_ + delay;
}

Decision Autoscaler::measure() {
  if (!rules_.metric || rules_.target <= 0) return {within_bounds(1), "it needs a replica"};
  const Load& first = samples_.front().load;
  const double seconds =
      std::max<Seconds>(samples_.back().at - samples_.front().at, window_).count();
  const double concurrency = (last_.request_seconds - first.request_seconds) / seconds;
  if (rules_.metric == ScalingMetric::latency) return measure_latency(concurrency);
  const bool is_rate = rules_.metric == ScalingMetric::throughput;
  const double total =
      is_rate ? static_cast<double>(last_.arrivals - first.arrivals) / seconds : concurrency;
  return {within_bounds(total / rules_.target),
          formatted("it has {:.1f} requests {}, and the target is {:g} for each replica", total,
                    is_rate ? "a second" : "at once", rules_.target)};
}

/// It goes by the replicas that are ready, and by what was measured with just those, so that it
/// does not ask again for those that are on their way. No more can help than there are requests.
Decision Autoscaler::measure_latency(double concurrency) {
  const Load& first =
      samples_.front().at > steady_since_.at ? samples_.front().load : steady_since_.load;
  const int useful = within_bounds(concurrency);
  if (last_.ready == 0 || last_.timed == first.timed) {
    return {std::min({needed_for_latency_, useful, last_.desired})};
  }
  const double milliseconds = 1000 * (last_.timed_seconds - first.timed_seconds) /
                              static_cast<double>(last_.timed - first.timed);
  needed_for_latency_ =
      within_bounds(last_.ready * std::min(milliseconds / rules_.target, most_growth_by_latency));
  return {std::min(needed_for_latency_, useful),
          formatted("a request takes {:.0f} ms, and the target is {:g} ms", milliseconds,
                    rules_.target)};
}

int Autoscaler::within_bounds(double replicas) const {
  const double most = rules_.max_replicas;
  const int enough = static_cast<int>(std::min(std::ceil(replicas - tolerance), most));
  return std::max({enough, rules_.min_replicas, 1});
}

}  // namespace drover::serving
