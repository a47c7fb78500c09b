// The search for victims, for a run of unlike roles.

#include "scheduler/trial.h"

namespace drover::scheduler {

/// In the room that the victims leave. Nothing unless all of the run fits.
std::optional<Layout> Trial::layout_on(std::vector<std::size_t> hosts) {
  const Cluster& cluster = world_.cluster();
  for (const Ticket ticket : victims_) {
    const auto& theirs = world_.holders()[ticket].hosts;
    hosts.insert(hosts.end(), theirs.begin(), theirs.end());
  }
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  effort_ += std::ssize(hosts);
  std::vector<Opening> openings;
  for (const std::size_t host : hosts) {
    if (cluster.hosts()[host].is_drained ||
        cluster.nodes()[host].pool != cluster.pools()[option_.pool].name) {
      continue;
    }
    if (std::optional<Room> room = room_left_on(host)) openings.push_back({host, std::move(*room)});
  }
  const Request& request = world_.request_of(line_);
  Layout layout = lay_out(cluster, request, option_.pool, std::move(openings));
  if (std::ssize(layout) < request.pods) return std::nullopt;
  return layout;
}

/// Each role's pods where they cost least. Nothing if the first roles leave the others no room.
std::optional<Layout> Trial::place_role_by_role(const std::vector<std::size_t>& open_hosts) {
  const Request& request = world_.request_of(line_);
  Layout layout;
  for (const std::size_t role : largest_roles_first(request)) {
    const Request pod = request.of_role(role);
    request_ = &pod;
    const bool is_placed = place_pods(open_hosts);
    request_ = &request;
    const std::size_t before = layout.size();
    for (const auto& [host, pods] : std::exchange(pods_on_, {})) {
      layout.insert(layout.end(), static_cast<std::size_t>(pods), Seat{role, host});
    }
    if (!is_placed) break;
    const Layout added(layout.begin() + static_cast<std::ptrdiff_t>(before), layout.end());
    for (const Slot& slot : slots_for(world_.cluster(), request, added)) {
      seated_.emplace(slot.host, slot);
    }
  }
  seated_.clear();
  if (std::ssize(layout) < request.pods) return std::nullopt;
  std::ranges::sort(layout);
  return layout;
}

std::optional<Plan> Trial::plan_for_roles(const std::vector<std::size_t>& open_hosts) {
  const auto mixes_roles = [&](std::size_t host) {
    return world_.cluster().hosts()[host].mixes_roles;
  };
  if (!std::ranges::all_of(world_.cluster().pools()[option_.pool].hosts, mixes_roles)) {
    return std::nullopt;
  }
  std::optional<Layout> layout = place_role_by_role(open_hosts);
  if (!layout) {
    // All that may go are taken, and most are let off again below.
    std::vector<Ticket> all;
    all.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) all.push_back(candidate.ticket);
    choose_all(std::move(all));
    layout = layout_on(open_hosts);
    if (!layout) return std::nullopt;
  }
  for (std::size_t i = victims_.size(); i-- > 0;) {
    choose(victims_[i], false);
    std::optional<Layout> without = is_allowed() ? layout_on(open_hosts) : std::nullopt;
    if (without) {
      layout = std::move(without);
      victims_.erase(victims_.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      choose(victims_[i], true);
    }
  }
  return Plan{slots_for(world_.cluster(), *request_, *layout), victims_};
}

}  // namespace drover::scheduler
