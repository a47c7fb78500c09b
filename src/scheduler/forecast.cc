#include "scheduler/forecast.h"

namespace drover::scheduler {
namespace {

/// In hosts, users and lines looked at.
constexpr std::size_t most_effort = 2'000'000;
constexpr std::size_t slight_effort = 20'000;
constexpr std::size_t effort_of_any_pass = 100;
constexpr Duration horizon = std::chrono::days(365);

std::size_t effort_of_pass_in(const World& world) {
  return effort_of_any_pass + world.cluster().hosts().size() + 10 * world.backlog().users().size() +
         world.backlog().lines().bound() / 4;
}

class Future {
 public:
  explicit Future(Scheduler scheduler) : scheduler_(std::move(scheduler)) {
    for (const Ticket ticket : world().holders().numbers()) {
      if (world().holders()[ticket].stage != Holder::Stage::promised) expect_end(ticket);
    }
  }

  [[nodiscard]] const World& world() const { return scheduler_.world(); }

  void decide(Forecast& found) {
    const Decisions decisions = scheduler_.decide();
    for (const Start& start : decisions.starts) {
      if (!found.starts.contains(start.job) && !found.handed_over.contains(start.job)) {
        if (is_handed_over(start.ticket)) {
          found.handed_over.insert(start.job);
        } else {
          found.starts.emplace(start.job, world().now());
        }
      }
      expect_end(start.ticket);
    }
    for (const Eviction& eviction : decisions.evictions) expect_end(eviction.ticket);
  }

  /// Goes on to the next moment at which something happens, if there is one by then.
  bool advance(TimePoint latest) {
    const TimePoint next = std::min(ends_.empty() ? never : ends_.begin()->first,
                                    scheduler_.next_wake().value_or(never));
    if (next > latest) return false;
    scheduler_.set_time(std::max(next, world().now()));
    while (!ends_.empty() && ends_.begin()->first <= next) release_first();
    return true;
  }

  /// Gives the scheduler, at that time.
  Scheduler leave_at(TimePoint time) && {
    scheduler_.set_time(time);
    while (!ends_.empty() && ends_.begin()->first <= time) release_first();
    return std::move(scheduler_);
  }

 private:
  /// As interrupted, so that guesses do not become history.
  void release_first() {
    scheduler_.release(ends_.extract(ends_.begin()).value().second, Ending::interrupted);
  }

  /// Whether it waits in its engine's queue, for as long as that takes.
  [[nodiscard]] bool is_handed_over(Ticket ticket) const {
    const Holder& holder = world().holders()[ticket];
    return holder.stage == Holder::Stage::running && holder.pool && holder.pods[0].node.empty() &&
           world().cluster().pools()[*holder.pool].is_remote();
  }

  void expect_end(Ticket ticket) {
    TimePoint& end = end_of_[ticket];
    ends_.erase({end, ticket});
    end = is_handed_over(ticket) ? never : world().expected_end(world().holders()[ticket]);
    ends_.emplace(end, ticket);
  }

  Scheduler scheduler_;
  std::set<std::pair<TimePoint, Ticket>> ends_;
  std::unordered_map<Ticket, TimePoint> end_of_;
};

}  // namespace

Forecast forecast(Scheduler scheduler, std::optional<std::int64_t> wanted) {
  Future future(std::move(scheduler));
  const World& world = future.world();
  const TimePoint latest = world.now() + horizon;
  const std::size_t jobs = world.backlog().size();
  const std::size_t effort_of_pass = effort_of_pass_in(world);
  Forecast found;
  std::size_t effort = 5 * (jobs + world.holders().bound());  // For the copy.
  for (bool goes_on = true; goes_on; effort += effort_of_pass) {
    future.decide(found);
    const bool is_done = wanted
                             ? found.starts.contains(*wanted) || found.handed_over.contains(*wanted)
                             : found.starts.size() + found.handed_over.size() == jobs;
    goes_on = !is_done && effort < most_effort && future.advance(latest);
  }
  found.was_costly = effort > slight_effort;
  return found;
}

std::optional<TimePoint> forecast_arrival(Scheduler scheduler, const Job& job, TimePoint at) {
  Future future(std::move(scheduler));
  Forecast others;
  std::size_t effort = 0;
  do {
    future.decide(others);
    effort += effort_of_pass_in(future.world());
    if (effort >= most_effort) return std::nullopt;
  } while (!future.world().backlog().empty() && future.advance(at));

  Scheduler later = std::move(future).leave_at(at);
  Job arrival = job;
  arrival.since = at;
  later.set_demand(arrival, 1);
  const Forecast ahead = forecast(std::move(later), job.id);
  const auto start = ahead.starts.find(job.id);
  return start == ahead.starts.end() ? std::nullopt : std::optional(start->second);
}

}  // namespace drover::scheduler
