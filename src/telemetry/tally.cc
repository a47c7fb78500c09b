#include "telemetry/tally.h"

#include <algorithm>
#include <chrono>

#include "base/seconds.h"

namespace drover::telemetry {

Period period_of(const Steps& steps, std::size_t step) {
  const TimePoint from = steps.start + steps.step * static_cast<std::int64_t>(step);
  return {from, from + steps.step};
}

Curve line_of(const Track& track, const Steps& steps, Duration interval) {
  const double length = seconds_of(steps.step);
  Curve line(steps.count);
  std::size_t gap = 0;
  for (std::size_t step = 0; step < std::min(steps.count, track.cells.size()); ++step) {
    const Cell& cell = track.cells[step];
    if (cell.is_empty()) {
      ++gap;
      continue;
    }
    // A long step is filled by many short readings, which say nothing of the step before.
    const bool reaches_back = steps.step < 2 * interval || cell.seconds > 1.5 * length;
    // A span and a time of day come from different clocks.
    constexpr double slack = 0.02;
    const double reach = reaches_back ? cell.seconds / length + slack : 0;
    const bool spans_gap = gap < step && reach >= static_cast<double>(gap);
    for (std::size_t back = 0; back <= (spans_gap ? gap : 0); ++back) {
      line[step - back] = cell.mean();
    }
    gap = 0;
  }
  return line;
}

void Tally::count(std::size_t step, double value, Period life, bool is_measured) {
  const Period whole = period_of(steps_, step);
  // A reading from just outside its pod's life counts for next to nothing beside another's.
  const TimePoint from = std::clamp(life.from, whole.from, whole.until - 1ms);
  const TimePoint until = std::clamp(life.until, from + 1ms, whole.until);
  Slot& slot = slots_[step];
  slot.integral += value * seconds_of(until - from);
  slot.seconds += seconds_of(until - from);
  slot.is_measured |= is_measured;
  if (slot.periods.empty() || from > slot.periods.back().until ||
      until < slot.periods.back().from) {
    slot.periods.push_back({from, until});
  } else {
    Period& last = slot.periods.back();
    last = {std::min(last.from, from), std::max(last.until, until)};
  }
}

void Tally::add(const Curve& line, Period life, Duration lag) {
  std::optional<std::size_t> first;
  std::size_t last = 0;
  for (std::size_t step = 0; step < line.size(); ++step) {
    if (!line[step]) continue;
    count(step, line[step].value_or(0), life, true);
    if (!first) first = step;
    last = step;
  }
  if (!first) return;
  const TimePoint earliest = period_of(steps_, *first).from - 2 * interval_;
  for (std::size_t step = *first; step > 0; --step) {
    const Period before = period_of(steps_, step - 1);
    if (before.until <= life.from || std::max(before.from, life.from) < earliest) break;
    count(step - 1, line[*first].value_or(0), life, false);
  }
  const TimePoint latest = period_of(steps_, last).until + lag;
  for (std::size_t step = last + 1; step < line.size(); ++step) {
    const Period after = period_of(steps_, step);
    if (after.from >= life.until || std::min(after.until, life.until) > latest) break;
    count(step, line[last].value_or(0), life, false);
  }
}

void Tally::add_constant(double value, Period life) {
  const auto first = std::max<std::int64_t>(0, (life.from - steps_.start) / steps_.step);
  life.until = std::max(life.until, life.from + 1ms);
  if (life.until <= steps_.start) return;
  for (auto step = static_cast<std::size_t>(first);
       step < steps_.count && period_of(steps_, step).from < life.until; ++step) {
    count(step, value, life, true);
  }
}

double Tally::mean_at(std::size_t step) const {
  return slots_[step].seconds > 0 ? slots_[step].integral / slots_[step].seconds : 0;
}

double Tally::covered(std::size_t step) const {
  std::vector<Period> periods = slots_[step].periods;
  std::ranges::sort(periods, {}, &Period::from);
  Duration total{};
  TimePoint reached = steps_.start;
  for (const Period& period : periods) {
    total += std::max(period.until, reached) - std::max(period.from, reached);
    reached = std::max(period.until, reached);
  }
  return seconds_of(total);
}

Curve Tally::sums() const {
  Curve line(steps_.count);
  for (std::size_t step = 0; step < line.size(); ++step) {
    if (slots_[step].is_measured) line[step] = slots_[step].integral / covered(step);
  }
  return line;
}

Curve Tally::means() const {
  Curve line(steps_.count);
  for (std::size_t step = 0; step < line.size(); ++step) {
    if (slots_[step].is_measured) line[step] = mean_at(step);
  }
  return line;
}

}  // namespace drover::telemetry
