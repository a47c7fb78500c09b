#include "scheduler/backlog.h"

#include <algorithm>

namespace drover::scheduler {
namespace {

auto key_of(const Entry& entry) {
  return entry.key();
}

}  // namespace

const Waiting& Backlog::add(std::int64_t job, const Traits& traits, const Request& request,
                            TimePoint since) {
  const auto [shape, is_new_shape] = shape_numbers_.try_emplace(request);
  if (is_new_shape) shape->second = shapes_.add({request});
  const auto [line, is_new_line] = line_numbers_.try_emplace({shape->second, traits});
  if (is_new_line) {
    line->second = lines_.add({traits, shape->second});
    ++shapes_[shape->second].lines;
  }
  ++lines_[line->second].members;
  orders_.resize(std::max(orders_.size(), traits.user + 1));
  runs_.resize(orders_.size());
  return jobs_[job] = {line->second, since};
}

void Backlog::set_runs(std::int64_t job, std::int64_t runs) {
  Waiting& waiting = jobs_.at(job);
  Line& line = lines_[waiting.line];
  line.runs += runs - waiting.runs;
  runs_[line.traits.user] += runs - waiting.runs;
  if ((std::exchange(waiting.runs, runs) > 0) == (runs > 0)) return;

  const std::pair age{waiting.since, job};
  const bool is_first = line.ready.empty() || age <= *line.ready.begin();
  std::vector<Entry>& order = orders_[line.traits.user];
  if (is_first && !line.ready.empty()) {
    order.erase(std::ranges::lower_bound(order, entry_for(waiting.line).key(), {}, key_of));
  }
  if (runs > 0) line.ready.insert(age);
  if (runs == 0) line.ready.erase(age);
  if (is_first && !line.ready.empty()) {
    const Entry entry = entry_for(waiting.line);
    order.insert(std::ranges::lower_bound(order, entry.key(), {}, key_of), entry);
  }
  if (order.empty()) users_.erase(line.traits.user);
  if (!order.empty()) users_.insert(line.traits.user);
}

void Backlog::set_next(std::int64_t job, bool is_next) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end() || found->second.is_next == is_next) return;
  const std::int64_t runs = found->second.runs;
  set_runs(job, 0);
  found->second.is_next = is_next;
  set_runs(job, runs);
}

void Backlog::remove(std::int64_t job) {
  const std::size_t number = jobs_.extract(job).mapped().line;
  Line& line = lines_[number];
  if (--line.members > 0) return;
  line_numbers_.erase({line.shape, line.traits});
  if (--shapes_[line.shape].lines == 0) {
    shape_numbers_.erase(shapes_[line.shape].request);
    shapes_.remove(line.shape);
  }
  lines_.remove(number);
}

const Waiting* Backlog::find(std::int64_t job) const {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
}

Entry Backlog::entry_for(std::size_t line) const {
  const Line& own = lines_[line];
  const auto [since, job] = *own.ready.begin();
  const Waiting& first = jobs_.at(job);
  return {since + first.patience,
          job,
          own.traits.limit.value_or(Duration::max()),
          static_cast<std::uint32_t>(line),
          static_cast<std::uint32_t>(own.shape),
          static_cast<std::uint32_t>(own.traits.queue),
          own.traits.priority,
          own.traits.preemptible,
          first.is_next};
}

}  // namespace drover::scheduler
