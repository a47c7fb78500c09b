#include "monitor/idleness.h"

#include <algorithm>

#include "model/idle_gpus.h"

namespace drover::monitor {
namespace {

/// Between two samples, no more than this may have gone unmeasured.
constexpr Duration longest_gap = 1s;

/// For a sample to come from a cluster's node, whose clock may also be behind.
constexpr Duration longest_delay = 30s;

/// A longer span is that of several samples which a runner has joined.
constexpr Duration longest_interval = 10min;

std::string whole_seconds(Duration length) {
  return format_duration(length < 1s ? length : std::chrono::floor<std::chrono::seconds>(length));
}

}  // namespace

void IdleClock::add(const protocol::Sample& sample) {
  const TimePoint begin = std::max(sample.at - sample.span, until_);
  if (begin > until_ + longest_gap) idle_since_.clear();
  std::map<int, TimePoint> idle;
  is_any_measured_ = false;
  for (const protocol::GpuSample& gpu : sample.gpus) {
    if (!gpu.utilization) continue;
    is_any_measured_ = true;
    if (*gpu.utilization > 0) {
      busy_at_ = sample.at;
    } else {
      const auto known = idle_since_.find(gpu.index);
      idle[gpu.index] = known == idle_since_.end() ? begin : known->second;
    }
  }
  idle_since_ = std::move(idle);
  cards_ = sample.gpus.size();
  until_ = sample.at;
  span_ = sample.span;
}

bool IdleClock::is_fresh(TimePoint now) const {
  return now <= until_ + 2 * std::min(span_, longest_interval) + longest_delay;
}

std::optional<int> IdleClock::count(Duration length, TimePoint from, TimePoint now) const {
  if (!is_any_measured_ || !is_fresh(now)) return std::nullopt;
  return static_cast<int>(std::ranges::count_if(
      idle_since_, [&](const auto& gpu) { return std::max(gpu.second, from) <= until_ - length; }));
}

std::optional<TimePoint> IdleClock::all_idle_since(std::size_t cards) const {
  if (idle_since_.empty() || idle_since_.size() < std::max(cards, cards_)) return std::nullopt;
  TimePoint since = busy_at_;
  for (const auto& [index, time] : idle_since_) since = std::max(since, time);
  return since;
}

Evidence evidence_of(std::span<const GpuPod> pods, TimePoint from, TimePoint now) {
  Evidence evidence{.until = now};
  bool are_all_idle = !pods.empty();
  for (const GpuPod& pod : pods) {
    if (pod.clock == nullptr) {
      are_all_idle = false;
      continue;
    }
    const std::optional<TimePoint> since = pod.clock->all_idle_since(pod.cards);
    are_all_idle = are_all_idle && since && pod.clock->is_fresh(now);
    from = std::max(from, since.value_or(from));
    evidence.until = std::min(evidence.until, pod.clock->measured_until());
    evidence.busy_at = std::max(evidence.busy_at, pod.clock->busy_at());
  }
  if (are_all_idle) evidence.idle_since = from;
  return evidence;
}

TimePoint Warning::deadline() const {
  return std::max(idle_since + rule.after, given_at + notice_period_of(rule));
}

Verdict judge(const IdleGpuRule& rule, const Evidence& evidence,
              const std::optional<Warning>& warning, TimePoint now) {
  if (warning && evidence.busy_at > warning->idle_since) return Verdict::take_back;
  if (!evidence.idle_since) return Verdict::wait;
  const TimePoint until = std::min(evidence.until, now);
  if (warning && warning->rule == rule && warning->idle_since == *evidence.idle_since) {
    return until >= warning->deadline() ? Verdict::end : Verdict::wait;
  }
  const bool is_near = until - *evidence.idle_since >= rule.after - notice_period_of(rule);
  return is_near ? Verdict::warn : Verdict::wait;
}

std::string message_of(const Warning& warning, const std::string& project) {
  const std::string deadline = format_time(warning.deadline());
  return formatted(
      "Its GPUs have done nothing for {}, and project {} allows {}. Unless they are used, it {}",
      whole_seconds(warning.given_at - warning.idle_since), project,
      format_duration(warning.rule.after),
      warning.rule.action == IdleAction::stop
          ? "will be stopped at " + deadline
          : formatted("will be preempted from {} on, when other work waits for them", deadline));
}

std::string describe_end(const Warning& warning, const std::string& project, TimePoint now) {
  return formatted(
      "{}: its GPUs did nothing for {}, and project {} allows {}",
      warning.rule.action == IdleAction::stop ? "Stopped" : "Preempted for work that waits",
      whole_seconds(now - warning.idle_since), project, format_duration(warning.rule.after));
}

}  // namespace drover::monitor
