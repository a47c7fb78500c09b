// Where and when room is kept for a run of unlike roles.

#include "scheduler/layout.h"
#include "scheduler/outlook.h"

namespace drover::scheduler {

/// All have the time from which time limits leave room for the whole run, if they ever do.
std::vector<Reservations::Chance> Reservations::chances_of_roles(const World& world,
                                                                 const Request& request,
                                                                 std::size_t pool) const {
  const Cluster& cluster = world.cluster();
  std::vector<std::size_t> hosts = cluster.pools()[pool].hosts;
  std::erase_if(hosts, [&](std::size_t host) { return cluster.hosts()[host].is_drained; });
  std::vector<TimePoint> times{world.now()};
  std::vector<Opening> in_the_end;
  in_the_end.reserve(hosts.size());
  for (const std::size_t host : hosts) {
    Outlook outlook = outlook_on(world, host);
    while (outlook.advance()) times.push_back(outlook.time);
    in_the_end.push_back({host, cluster.hosts()[host].reach(world.now()), outlook.room});
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());

  const auto layout_at = [&](TimePoint time) {
    std::vector<Opening> openings;
    openings.reserve(hosts.size());
    for (const std::size_t host : hosts) {
      Outlook outlook = outlook_on(world, host);
      while (outlook.advance(time)) {
      }
      openings.push_back({host, std::move(outlook.room)});
    }
    return lay_out(cluster, request, pool, std::move(openings));
  };
  Layout layout = layout_at(times.back());
  const auto missing = static_cast<double>(request.pods - std::ssize(layout));
  std::size_t first = times.size() - 1;
  for (std::size_t low = 0; missing == 0 && low < first;) {
    const std::size_t middle = low + (first - low) / 2;
    if (Layout sooner = layout_at(times[middle]); std::ssize(sooner) == request.pods) {
      layout = std::move(sooner);
      first = middle;
    } else {
      low = middle + 1;
    }
  }
  if (missing > 0) layout = lay_out(cluster, request, pool, std::move(in_the_end));

  std::vector<Chance> chances;
  if (std::ssize(layout) < request.pods) return chances;
  chances.reserve(layout.size());
  for (const auto& [role, host] : layout) {
    chances.push_back({missing, missing > 0 ? never : times[first], host, role});
  }
  return chances;
}

}  // namespace drover::scheduler
