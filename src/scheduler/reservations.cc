#include "scheduler/reservations.h"

#include "scheduler/outlook.h"

namespace drover::scheduler {
namespace {

/// Longer, and short work is held up noticeably: on the KTH trace 2 hours cost 14% more slowdown.
constexpr Duration imminence = 15min;

/// Whether the pod needs more than the whole of what one run's end frees on a full host.
bool needs_gathering(const Host& host, const Need& need) {
  if (host.stays.empty() || host.free.pods_fitting(need) > 0) return true;
  Room room = host.free;
  room.give_back(host.stays[0].slot);
  return !room.fits(need);
}

/// With nothing else to go by, a run is taken to be half done.
TimePoint guessed_end(const World& world, const Stay& stay) {
  const Holder& holder = world.holders()[stay.ticket];
  const TimePoint expected = world.expected_end(holder);
  return expected != never ? expected : world.now() + (world.now() - holder.started);
}

/// When the host will have room for that many pods, by guesses where there are no time limits.
TimePoint guessed_start(const World& world, const Host& host, const Need& need, std::int64_t pods) {
  std::vector<std::pair<TimePoint, std::size_t>> ends;
  ends.reserve(host.stays.size());
  for (const Stay& stay : host.stays) {
    ends.emplace_back(stay.end != never ? stay.end : guessed_end(world, stay), ends.size());
  }
  std::ranges::sort(ends);
  Room room = host.free;
  TimePoint time = world.now();
  for (const auto& [end, stay] : ends) {
    if (room.pods_fitting(need) >= static_cast<double>(pods)) break;
    room.give_back(host.stays[stay].slot);
    time = std::max(time, end);
  }
  return time;
}

Need need_of_all(const Host& host, const Request& request, const Reservations::Roles& pods) {
  Need sum;
  for (const std::size_t role : pods) {
    const Need need = host.need_of(request, role);
    sum.cpus += need.cpus;
    sum.memory += need.memory;
    sum.unnumbered_gpus += need.unnumbered_gpus;
  }
  return sum;
}

}  // namespace

Reservations::Outlook Reservations::outlook_on(const World& world, std::size_t host) const {
  Outlook outlook(world.cluster().hosts()[host], world.now());
  if (const auto kept = on_hosts_.find(host); kept != on_hosts_.end()) {
    for (const KeptRoom& earlier : kept->second) {
      for (const Stay& stay : earlier.stays) outlook.add(stay);
    }
  }
  return outlook;
}

/// One for each pod, the worst first; or none.
std::vector<Reservations::Chance> Reservations::best_chances(const World& world,
                                                             const Request& request,
                                                             std::size_t pool) const {
  if (!request.roles.empty()) return chances_of_roles(world, request, pool);
  std::vector<Chance> best;
  const auto is_full = [&] { return std::ssize(best) == request.pods; };
  const auto offer = [&](const Chance& chance) {
    if (is_full()) {
      if (!(chance < best.front())) return false;
      std::ranges::pop_heap(best);
      best.pop_back();
    }
    best.push_back(chance);
    std::ranges::push_heap(best);
    return true;
  };
  for (const std::size_t number : world.cluster().pools()[pool].hosts) {
    const Host& host = world.cluster().hosts()[number];
    const Need need = host.need_of(request);
    const TimePoint latest = is_full() && best.front().missing == 0 ? best.front().time : never;
    const bool fits_now = host.free.fits(need);
    const bool is_too_late = !fits_now && !host.stays.empty() && host.stays[0].end > latest;
    const Room& reach = host.reach(world.now());
    if (host.is_drained || is_too_late || !reach.fits(need)) continue;

    const std::int64_t most = request.pods == 1 || host.takes_one_pod
                                  ? 1
                                  : static_cast<std::int64_t>(reach.pods_fitting(need));
    std::int64_t pods = 0;
    const auto offer_the_rest = [&](const Room& room) {
      double missing = 1 - std::min(room.pods_fitting(need), 0.999);
      for (; pods < most && offer({missing, never, number}); ++pods) missing += 1;
    };
    if (!fits_now && !host.stays.empty() && host.stays[0].end == never && !touches(number)) {
      offer_the_rest(host.free);
      continue;
    }
    Outlook outlook = outlook_on(world, number);
    while (pods < most) {
      if (outlook.room.fits(need)) {
        if (!offer({0, outlook.time, number})) break;
        if (++pods < most) outlook.room.take(outlook.room.slot_for(number, need, host.free, true));
      } else if (!outlook.advance(latest)) {
        if (latest == never) offer_the_rest(outlook.room);
        break;
      }
    }
  }
  if (!is_full()) best.clear();
  return best;
}

std::optional<std::size_t> Reservations::keep_room(
    const World& world, const Line& line, const Few<std::pair<const Option*, Asker>, 1>& options) {
  const Request& request = world.request_of(line);
  std::vector<Chance> chances;
  const std::pair<const Option*, Asker>* chosen = nullptr;
  for (const auto& option : options) {
    std::vector<Chance> own = best_chances(world, request, option.first->pool);
    if (own.empty() || (chosen != nullptr && std::pair(own[0].missing, own[0].time) >=
                                                 std::pair(chances[0].missing, chances[0].time))) {
      continue;
    }
    chances = std::move(own);
    chosen = &option;
  }
  if (chosen == nullptr) return std::nullopt;

  std::map<std::size_t, Roles> pods_on;
  for (const Chance& chance : chances) pods_on[chance.host].push_back(chance.role);
  Reservation reservation{chosen->second, chances[0].time, chances[0].missing == 0};
  if (!reservation.is_firm) {
    reservation.start = world.now();
    for (const auto& [number, pods] : pods_on) {
      const Host& host = world.cluster().hosts()[number];
      // Unlike pods are taken as one that needs what they all do.
      const TimePoint start =
          request.roles.empty()
              ? guessed_start(world, host, host.need_of(request), std::ssize(pods))
              : guessed_start(world, host, need_of_all(host, request, pods), 1);
      reservation.start = std::max(reservation.start, start);
      if (!touches(number)) continue;
      const Reservation& ahead = all_[on_hosts_.at(number).back().reservation];
      reservation.start = std::max(reservation.start, ahead.start);
    }
  }
  const Host& first = world.cluster().hosts()[chances[0].host];
  reservation.is_imminent =
      !world.is_easy() && reservation.start <= world.now() + imminence &&
      std::ranges::none_of(pods_on, [&](const auto& entry) { return touches(entry.first); }) &&
      (request.pods > 1 || needs_gathering(first, first.need_of(request)));
  of_room_.push_back(all_.size());
  all_.push_back(reservation);
  for (const auto& [host, pods] : pods_on) keep_on_host(world, line, host, pods);
  for (const Charge& charge : chosen->first->charges) keep_of_cap(world, charge);
  return chosen->first->pool;
}

void Reservations::keep_on_host(const World& world, const Line& line, std::size_t host,
                                const Roles& pods) {
  const Reservation& reservation = last();
  const Host& own = world.cluster().hosts()[host];
  const TimePoint end =
      reservation.is_firm && line.traits.limit ? reservation.start + *line.traits.limit : never;
  Outlook outlook = outlook_on(world, host);
  while (reservation.is_firm && outlook.advance(reservation.start)) {
  }
  KeptRoom kept{all_.size() - 1, std::move(outlook.room)};
  for (const std::size_t role : pods) {
    const Need need = own.need_of(world.request_of(line), role);
    // A firm one takes cards that are busy now, which leaves the idle ones to others.
    Slot slot = kept.spare.slot_for(host, need, reservation.is_firm ? own.free : kept.spare, true);
    kept.spare.take(slot);
    kept.stays.push_back({end, 0, std::move(slot)});
  }
  on_hosts_[host].push_back(std::move(kept));
}

void Reservations::keep_cap(const World& world, const Request& request, std::size_t pool,
                            const Charge& charge, const Asker& asker) {
  const Cap& cap = world.caps()[charge.cap];
  if (charge.amount > cap.capacity || on_caps_.contains(charge.cap) ||
      world.cluster().pods_fitting(request, pool, Cluster::State::usable) < request.pods)
    return;
  std::int64_t free = cap.free();
  TimePoint start = world.now();
  for (auto use = cap.uses.begin(); free < charge.amount; ++use) {
    free += use->amount;
    start = std::max(start, use->end);
  }
  all_.push_back({asker, start == never ? world.now() : start, start != never});
  keep_of_cap(world, charge);
}

void Reservations::keep_of_cap(const World& world, const Charge& charge) {
  const Cap& cap = world.caps()[charge.cap];
  std::int64_t spare = cap.free() - charge.amount;
  for (const Cap::Use& use : cap.uses) {
    if (!last().is_firm || use.end > last().start) break;
    spare += use.amount;
  }
  on_caps_[charge.cap].push_back({all_.size() - 1, spare});
}

void Reservations::count(const Asker& asker, const std::vector<Slot>& slots,
                         const Charges& charges) {
  for (const Slot& slot : slots) {
    const auto on_host = on_hosts_.find(slot.host);
    if (on_host == on_hosts_.end()) continue;
    for (KeptRoom& kept : on_host->second) {
      if (asker.end > all_[kept.reservation].start) kept.spare.take(slot);
    }
  }
  for (const Charge& charge : charges) {
    const auto on_cap = on_caps_.find(charge.cap);
    if (on_cap == on_caps_.end()) continue;
    for (KeptCap& kept : on_cap->second) {
      if (asker.end > all_[kept.reservation].start) kept.spare -= charge.amount;
    }
  }
}

Room Reservations::room_for(const World& world, std::size_t host, const Asker& asker) const {
  Room room = world.cluster().hosts()[host].free;
  if (const auto on_host = on_hosts_.find(host); on_host != on_hosts_.end()) {
    for (const KeptRoom& kept : on_host->second) {
      if (all_[kept.reservation].binds(asker)) room.narrow_to(kept.spare);
    }
  }
  return room;
}

const Reservation* Reservations::on_host(std::size_t host, const Asker& asker) const {
  if (const auto found = on_hosts_.find(host); found != on_hosts_.end()) {
    for (const KeptRoom& kept : found->second) {
      const Reservation& reservation = all_[kept.reservation];
      if (reservation.binds(asker) && reservation.holder.job != asker.job) return &reservation;
    }
  }
  return nullptr;
}

const Reservation* Reservations::against(const Charge& charge, const Asker& asker) const {
  if (const auto found = on_caps_.find(charge.cap); found != on_caps_.end()) {
    for (const KeptCap& kept : found->second) {
      const Reservation& reservation = all_[kept.reservation];
      if (charge.amount > kept.spare && reservation.binds(asker) &&
          reservation.holder.job != asker.job) {
        return &reservation;
      }
    }
  }
  return nullptr;
}

std::vector<std::int64_t> Reservations::imminent_jobs() const {
  std::vector<std::int64_t> jobs;
  for (const std::size_t reservation : of_room_) {
    if (all_[reservation].is_imminent) jobs.push_back(all_[reservation].holder.job);
  }
  return jobs;
}

void Reservations::note_held_up(const World& world, const Asker& asker) {
  for (const std::size_t number : of_room_) {
    const Reservation& reservation = all_[number];
    if (asker.end == never || reservation.is_firm || !reservation.binds(asker)) continue;
    next_opening_ = std::min(next_opening_,
                             world.now() + std::max<Duration>(asker.end - reservation.start, 1s));
  }
}

const Reservation* Reservations::room_kept_for(std::int64_t job) const {
  for (const std::size_t reservation : of_room_) {
    if (all_[reservation].holder.job == job) return &all_[reservation];
  }
  return nullptr;
}

}  // namespace drover::scheduler
