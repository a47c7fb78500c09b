#include "advisor/profile_figures.h"

#include <algorithm>
#include <cmath>

#include "advisor/speeds.h"

namespace drover::advisor {
namespace {

void count_run(const ProfileRun& run, RunCounts& counts) {
  if (run.replaced_by) return;
  ++counts.total;
  switch (run.phase) {
    case Phase::Completed: ++counts.completed; break;
    case Phase::Failed: ++counts.failed; break;
    case Phase::Stopped: ++counts.stopped; break;
    default: ++(has_pod(run.phase) ? counts.running : counts.pending);
  }
}

PointState state_of(const ProfilePoint& point, bool is_submitted) {
  RunCounts counts;
  for (const ProfileRun& run : point.runs) count_run(run, counts);
  if (counts.running > 0) return PointState::Running;
  if (counts.pending > 0) return PointState::Pending;
  if (point.seconds) return PointState::Measured;
  if (counts.failed > 0) return PointState::Failed;
  if (counts.stopped > 0) return PointState::Stopped;
  if (point.refusal) return PointState::Refused;
  return is_submitted ? PointState::Unmeasured : PointState::Planned;
}

void measure(ProfilePoint& point) {
  std::vector<double> times;
  std::vector<double> costs;
  for (const ProfileRun& run : point.runs) {
    if (!run.seconds) continue;
    times.push_back(*run.seconds);
    costs.push_back(static_cast<double>(run.cost.count));
  }
  if (times.empty()) return;
  const double seconds = median_of(std::move(times));
  const Milli held = point.resources.gpus > Milli{} ? point.resources.gpus : point.resources.cpus;
  point.seconds = seconds;
  point.cost = Money{std::llround(median_of(std::move(costs)))};
  point.resource_hours = static_cast<double>(held.count) / 1000 * seconds / 3600;
}

void compare_sizes(ProfilePoint& point, const std::vector<ProfilePoint>& all) {
  if (!point.size || !point.seconds || *point.seconds <= 0) return;
  Milli base_size = *point.size;
  double base_seconds = *point.seconds;
  for (const ProfilePoint& other : all) {
    if (other.pool != point.pool || !other.size || !other.seconds) continue;
    if (*other.size >= base_size) continue;
    base_size = *other.size;
    base_seconds = *other.seconds;
  }
  const double speedup = base_seconds / *point.seconds;
  point.speedup = speedup;
  point.efficiency =
      speedup * static_cast<double>(base_size.count) / static_cast<double>(point.size->count);
}

bool is_on_front(const ProfilePoint& point, const Profile& profile) {
  const double cost = cost_in(profile.cost_basis, point);
  return std::ranges::none_of(profile.points, [&](const ProfilePoint& other) {
    const double theirs = cost_in(profile.cost_basis, other);
    return other.seconds && other.seconds <= point.seconds && theirs <= cost &&
           (other.seconds < point.seconds || theirs < cost);
  });
}

CostBasis basis_of(const std::vector<ProfilePoint>& points) {
  CostBasis basis = CostBasis::cpu_hours;
  for (const ProfilePoint& point : points) {
    if (point.hourly_cost > Money{}) return CostBasis::credits;
    if (point.resources.gpus > Milli{}) basis = CostBasis::gpu_hours;
  }
  return basis;
}

}  // namespace

void sum_up(Profile& profile) {
  profile.runs = {};
  profile.cost = {};
  profile.cost_basis = basis_of(profile.points);
  Money most;
  bool is_bounded = true;
  for (ProfilePoint& point : profile.points) {
    measure(point);
    point.state = state_of(point, profile.id.has_value());
    for (const ProfileRun& run : point.runs) {
      count_run(run, profile.runs);
      profile.cost = std::min(profile.cost + run.cost, most_money);
    }
    if (point.state == PointState::Refused) continue;
    is_bounded = is_bounded && point.max_cost;
    most = std::min(most + point.max_cost.value_or(Money{}), most_money);
  }
  profile.max_cost = is_bounded ? std::optional(most) : std::nullopt;
  for (ProfilePoint& point : profile.points) {
    compare_sizes(point, profile.points);
    if (point.seconds) point.pareto = is_on_front(point, profile);
  }
}

std::optional<TimePoint> expected_end(const Profile& profile, TimePoint now) {
  std::vector<double> times;
  for (const ProfilePoint& point : profile.points) {
    if (point.seconds) times.push_back(*point.seconds);
  }
  if (times.empty() || profile.runs.running == 0) return std::nullopt;
  const double usual = median_of(std::move(times));
  double all = 0;
  double longest = 0;
  for (const ProfilePoint& point : profile.points) {
    for (const ProfileRun& run : point.runs) {
      if (run.replaced_by || has_ended(run.phase)) continue;
      const std::chrono::duration<double> spent = now - run.started_at.value_or(now);
      const double left = std::max(point.seconds.value_or(usual) - spent.count(), 0.0);
      all += left;
      longest = std::max(longest, left);
    }
  }
  const double seconds = std::max(all / static_cast<double>(profile.runs.running), longest);
  return now + Duration(std::llround(seconds * 1000));
}

double cost_in(CostBasis basis, const ProfilePoint& point) {
  if (basis != CostBasis::credits) return point.resource_hours.value_or(0);
  return static_cast<double>(point.cost.value_or(Money{}).count) / million;
}

}  // namespace drover::advisor
