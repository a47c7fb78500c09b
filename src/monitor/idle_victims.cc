#include "monitor/idle_victims.h"

#include <set>

namespace drover::monitor {
namespace {

using scheduler::Holder;
using scheduler::Scheduler;
using scheduler::Ticket;

/// A long queue is looked at in several.
constexpr int most_passes = 16;

/// What starts once those runs have left, but for more runs of the `idlers`.
Milli gpus_started(Scheduler scheduler, const std::vector<Ticket>& leaving,
                   const std::set<std::int64_t>& idlers) {
  for (const Ticket ticket : leaving) scheduler.release(ticket, scheduler::Ending::interrupted);
  Milli gpus;
  for (int pass = 0; pass < most_passes; ++pass) {
    for (const scheduler::Start& start : scheduler.decide().starts) {
      if (idlers.contains(start.job)) continue;
      for (const Placement& pod : start.pods) gpus += pod.resources.gpus;
    }
    if (scheduler.next_wake() != scheduler.world().now()) break;
  }
  return gpus;
}

}  // namespace

std::vector<Ticket> victims_among(Scheduler scheduler, std::vector<Ticket> idle) {
  const auto& holders = scheduler.world().holders();
  std::set<std::int64_t> idlers;
  for (const Ticket ticket : idle) idlers.insert(holders[ticket].job);
  std::erase_if(idle,
                [&](Ticket ticket) { return holders[ticket].stage != Holder::Stage::running; });
  // Nothing is preempted for room that is about to be free.
  for (const Ticket ticket : holders.numbers()) {
    if (holders[ticket].stage != Holder::Stage::leaving) continue;
    scheduler.release(ticket, scheduler::Ending::interrupted);
  }

  const Milli most = gpus_started(scheduler, idle, idlers);
  if (most <= gpus_started(scheduler, {}, idlers)) return {};
  const auto is_enough = [&](const std::vector<Ticket>& leaving) {
    return gpus_started(scheduler, leaving, idlers) >= most;
  };
  // Halving finds few among many in few rehearsals.
  for (std::size_t length = (idle.size() + 1) / 2; length > 0; length /= 2) {
    for (std::size_t end = idle.size(); end >= length; end -= length) {
      std::vector<Ticket> fewer = idle;
      const auto last = fewer.begin() + static_cast<std::ptrdiff_t>(end);
      fewer.erase(last - static_cast<std::ptrdiff_t>(length), last);
      if (is_enough(fewer)) idle = std::move(fewer);
    }
  }
  return idle;
}

}  // namespace drover::monitor
