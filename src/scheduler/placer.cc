#include "scheduler/placer.h"

#include "scheduler/layout.h"
#include "scheduler/preference.h"

namespace drover::scheduler {

const std::vector<std::size_t>& Placer::open_hosts(const Request& request, std::size_t pool) {
  if (!open_[pool]) {
    OpenHosts& open = open_[pool].emplace();
    for (const std::size_t number : world_.cluster().pools()[pool].hosts) {
      const Host& host = world_.cluster().hosts()[number];
      if (host.is_drained || host.free.cpus <= 0 || host.free.pods <= 0) continue;
      open.all.push_back(number);
      if (std::ranges::any_of(host.free.cards, [](const Card& card) { return card.free > 0; })) {
        open.with_gpus.push_back(number);
      }
      const auto is_idle = [](const Card& card) { return card.free == card.size; };
      if (host.free.unnumbered_gpus > 0 || std::ranges::any_of(host.free.cards, is_idle)) {
        open.with_whole_gpus.push_back(number);
      }
    }
  }
  if (request.gpus.cards == 0) return open_[pool]->all;
  return request.gpus.is_whole() ? open_[pool]->with_whole_gpus : open_[pool]->with_gpus;
}

std::size_t Placer::memo_of(std::size_t shape, std::size_t pool, bool is_deserved) const {
  return (shape * open_.size() + pool) * 2 + (is_deserved ? 1 : 0);
}

bool Placer::is_known_to_fail(std::size_t shape, std::size_t pool, const Asker& asker) const {
  const auto memo = fails_from_.find(memo_of(shape, pool, asker.is_deserved));
  return memo != fails_from_.end() && asker.end >= memo->second;
}

std::vector<Slot> Placer::place(const Line& line, std::size_t pool, const Asker& asker) {
  if (is_known_to_fail(line.shape, pool, asker)) return {};
  bool has_met_reservation = false;
  std::vector<Slot> slots = search(world_.request_of(line), pool, asker, has_met_reservation);
  if (!slots.empty()) return slots;

  // Which reservations bind work within its quota depends on its project.
  if (!has_met_reservation) fails_from_[memo_of(line.shape, pool, true)] = TimePoint::min();
  TimePoint& from = fails_from_.try_emplace(memo_of(line.shape, pool, false), never).first->second;
  from = std::min(from, has_met_reservation ? asker.end : TimePoint::min());
  return slots;
}

std::vector<Slot> Placer::search(const Request& request, std::size_t pool, const Asker& asker,
                                 bool& has_met_reservation) {
  if (!request.roles.empty()) return search_for_roles(request, pool, asker, has_met_reservation);
  const std::vector<Host>& hosts = world_.cluster().hosts();
  const bool packs = world_.cluster().pools()[pool].packs(request);
  std::vector<Preference> choices;
  for (const std::size_t host : open_hosts(request, pool)) {
    const Need need = hosts[host].need_of(request);
    if (!hosts[host].free.fits(need)) continue;
    if (reservations_.touches(host)) {
      has_met_reservation = true;
      if (!reservations_.room_for(world_, host, asker).fits(need)) continue;
    }
    choices.push_back(preference_for(hosts[host].free, need, packs, host));
  }
  std::ranges::make_heap(choices, std::greater());

  std::vector<Slot> slots;
  std::map<std::size_t, Room> rooms;
  while (std::ssize(slots) < request.pods) {
    if (choices.empty()) return {};
    std::ranges::pop_heap(choices, std::greater());
    const std::size_t host = std::get<3>(choices.back());
    choices.pop_back();
    const Need need = hosts[host].need_of(request);
    if (!rooms.contains(host)) rooms.emplace(host, reservations_.room_for(world_, host, asker));
    Room& room = rooms.at(host);
    room.take(slots.emplace_back(room.slot_for(host, need, room, packs)));
    if (hosts[host].takes_one_pod || !room.fits(need)) continue;
    choices.push_back(preference_for(room, need, packs, host));
    std::ranges::push_heap(choices, std::greater());
  }
  return slots;
}

std::vector<Slot> Placer::search_for_roles(const Request& request, std::size_t pool,
                                           const Asker& asker, bool& has_met_reservation) {
  const Cluster& cluster = world_.cluster();
  std::vector<Opening> openings;
  for (const std::size_t number : open_hosts(request, pool)) {
    const Host& host = cluster.hosts()[number];
    if (!host.free.fits(host.need_of(request))) continue;
    has_met_reservation = has_met_reservation || reservations_.touches(number);
    openings.push_back({number, reservations_.room_for(world_, number, asker)});
  }
  const Layout layout = lay_out(cluster, request, pool, std::move(openings));
  if (std::ssize(layout) < request.pods) return {};
  return slots_for(cluster, request, layout);
}

}  // namespace drover::scheduler
