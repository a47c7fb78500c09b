#include "scheduler/trial.h"

#include <queue>
#include <span>

namespace drover::scheduler {
namespace {

using Stage = Holder::Stage;

// Tiers, from the first to go to the last. Within the run's own project, priority adds to it.
constexpr int leaving_tier = 0;
constexpr int tentative_tier = 1;
constexpr int above_share_tier = 2;
constexpr int above_quota_tier = 3;
constexpr int own_tier = 4;

/// What any victim is taken to lose by starting again, so that the smaller of two young ones goes.
constexpr Duration restart_time = 1min;

/// Other sets of victims tried on a host, after the first that will do.
constexpr int refining_steps = 500;

bool would_help(const Slot& slot, const Room& room, const Need& need) {
  if ((room.pods < 1 && slot.pods > 0) || (room.cpus < need.cpus && slot.cpus > 0) ||
      (room.memory < need.memory && need.memory > 0 && slot.memory > 0) ||
      (room.unnumbered_gpus < need.unnumbered_gpus && need.unnumbered_gpus > 0 &&
       slot.unnumbered_gpus > 0)) {
    return true;
  }
  const auto has_room = [&](const Card& card) { return card.free >= card.part_for(need.gpus); };
  return std::ranges::any_of(
             slot.parts,
             [&](const Slot::Part& part) { return !has_room(room.cards[part.card]); }) &&
         std::ranges::count_if(room.cards, has_room) < need.gpus.cards;
}

}  // namespace

struct Trial::Search {
  const Host& host;
  Need need;
  std::span<const Candidate> candidates;
  Room room;
  int spare_steps = 0;
  Offer so_far;
  std::optional<Offer> best;
};

Trial::Trial(const World& world, const Reservations& reservations, const Line& line,
             const Option& option, const Asker& asker, Right right)
    : world_(world),
      reservations_(reservations),
      line_(line),
      request_(&world.request_of(line)),
      option_(option),
      asker_(asker),
      right_(right),
      is_chosen_(world.holders().bound()),
      project_change_(world.accounts().projects().size()) {}

/// Nothing if it may not be evicted, given those that are chosen already.
std::optional<Trial::Cost> Trial::cost_of(Ticket ticket) const {
  const Holder& holder = world_.holders()[ticket];
  if (is_chosen_[ticket] || holder.stage == Stage::promised) return std::nullopt;
  if (holder.stage == Stage::leaving) {
    if (world_.now() >= holder.patience_ends) return std::nullopt;
    return Cost{leaving_tier, 0};
  }
  if (!holder.traits.preemptible || holder.pool != option_.pool || holder.job == asker_.job)
    return std::nullopt;
  const Duration guaranteed = world_.cluster().pools()[option_.pool].min_run_time;
  if (guaranteed > 0ms && world_.now() < holder.started + guaranteed && !holder.is_tentative)
    return std::nullopt;

  const auto cost_in = [&](int tier) {
    const Duration lost = std::max(world_.now() - holder.saved, 0ms) + restart_time;
    return holder.is_tentative ? Cost{tentative_tier, holder.size}
                               : Cost{tier, holder.size * seconds_of(lost)};
  };
  const std::size_t project = holder.traits.project;
  if (project == asker_.project) {
    if (holder.traits.priority >= line_.traits.priority) return std::nullopt;
    return cost_in(own_tier + static_cast<int>(holder.traits.priority));
  }
  if (right_ == Right::borrowed || (right_ == Right::fair && holder.is_overdue_and_large))
    return std::nullopt;
  const Accounts& accounts = world_.accounts();
  const Right theirs =
      accounts.right_to(project, option_.pool, holder.amount, project_change_[project]);
  if (theirs <= right_) return std::nullopt;
  const auto department = accounts.projects()[project].department;
  if (department && department != accounts.projects()[asker_.project].department) {
    const auto change = department_change_.find(*department);
    if (accounts.is_covered(*department, option_.pool, holder.amount,
                            change == department_change_.end() ? Amount{} : change->second)) {
      return std::nullopt;
    }
  }
  return cost_in(theirs == Right::borrowed ? above_share_tier : above_quota_tier);
}

void Trial::choose(Ticket ticket, bool is_chosen) {
  is_chosen_[ticket] = is_chosen;
  const Holder& holder = world_.holders()[ticket];
  if (holder.stage != Stage::running) return;
  const int sign = is_chosen ? -1 : 1;
  add_to(project_change_[holder.traits.project], holder.amount, sign);
  if (const auto department = world_.accounts().projects()[holder.traits.project].department) {
    add_to(department_change_[*department], holder.amount, sign);
  }
}

void Trial::gather_candidates() {
  const auto consider = [&](Ticket ticket) {
    ++effort_;
    if (const auto cost = cost_of(ticket)) {
      for (const std::size_t host : world_.holders()[ticket].hosts) {
        candidates_.push_back({host, *cost, ticket});
      }
    }
  };
  const Accounts& accounts = world_.accounts();
  for (std::size_t project = 0; project < accounts.projects().size(); ++project) {
    const Account& account = accounts.projects()[project].accounts[option_.pool];
    const bool may_lose =
        right_ == Right::deserved ||
        (right_ == Right::fair && std::ranges::any_of(every_resource, [&](auto of) {
           return account.used[of] > account.share[of];
         }));
    if (project != asker_.project && !may_lose) continue;
    for (const Ticket ticket : world_.preemptible_of(project)) consider(ticket);
  }
  for (const Ticket ticket : world_.leaving()) consider(ticket);
  std::ranges::sort(candidates_);
}

bool Trial::has_right() const {
  Amount change = project_change_[asker_.project];
  add_to(change, option_.amount);
  return world_.accounts().right_to(asker_.project, option_.pool, option_.amount, change) <= right_;
}

bool Trial::is_met(const Charge& charge) const {
  const Cap& cap = world_.caps()[charge.cap];
  std::int64_t free = cap.free();
  for (auto use = cap.uses.begin(); free < charge.amount && use != cap.uses.end(); ++use) {
    if (is_chosen_[use->ticket]) free += use->amount;
  }
  return free >= charge.amount;
}

/// Whether the victims so far give the run its right, and all its charges.
bool Trial::is_allowed() const {
  return has_right() &&
         std::ranges::all_of(option_.charges, [&](const Charge& charge) { return is_met(charge); });
}

/// The cheapest first.
template <class Condition>
bool Trial::choose_until(std::vector<Ticket> tickets, const Condition& is_enough) {
  effort_ += std::ssize(tickets);
  std::erase_if(tickets, [&](Ticket ticket) { return !cost_of(ticket); });
  std::ranges::sort(tickets, {},
                    [&](Ticket ticket) { return std::pair(*cost_of(ticket), ticket); });
  for (const Ticket ticket : tickets) {
    if (!cost_of(ticket)) continue;
    choose(ticket, true);
    victims_.push_back(ticket);
    if (is_enough()) return true;
  }
  return false;
}

void Trial::choose_all(std::vector<Ticket> tickets) {
  choose_until(std::move(tickets), [] { return false; });
}

std::optional<Plan> Trial::run(const std::vector<std::size_t>& open_hosts) {
  effort_ = 20;
  if (!has_right() &&
      !choose_until(world_.preemptible_of(asker_.project), [&] { return has_right(); })) {
    return std::nullopt;
  }
  for (const Charge& charge : option_.charges) {
    if (is_met(charge)) continue;
    std::vector<Ticket> users;
    for (const Cap::Use& use : world_.caps()[charge.cap].uses) users.push_back(use.ticket);
    if (!choose_until(std::move(users), [&] { return is_met(charge); })) return std::nullopt;
  }
  if (!world_.cluster().pools()[option_.pool].is_shared) {
    gather_candidates();
    if (!request_->roles.empty()) return plan_for_roles(open_hosts);
    if (!place_pods(open_hosts)) return std::nullopt;
  }
  spare_the_needless();
  Plan plan{.awaited = victims_};
  for (const auto& [host, pods] : pods_on_) {
    if (!room_left_on(host, &plan.slots)) return std::nullopt;
  }
  return plan;
}

/// Gives one pod after another to the host where that costs least.
bool Trial::place_pods(const std::vector<std::size_t>& open_hosts) {
  using Bid = std::pair<Cost, std::size_t>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  const std::string& pool = world_.cluster().pools()[option_.pool].name;
  const auto invite = [&](std::size_t host) {
    if (world_.cluster().nodes()[host].pool != pool) return;
    if (const auto offer = cheapest_on(host, 0)) bids.emplace(offer->cost, host);
  };
  const auto invite_hosts_of = [&](const auto& tickets) {
    for (const Ticket ticket : tickets) {
      for (const std::size_t host : world_.holders()[ticket].hosts) invite(host);
    }
  };
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (i == 0 || candidates_[i].host != candidates_[i - 1].host) invite(candidates_[i].host);
  }
  for (const std::size_t number : open_hosts) {
    const Host& host = world_.cluster().hosts()[number];
    if (host.free.fits(host.need_of(*request_))) invite(number);
  }
  invite_hosts_of(victims_);

  for (std::int64_t placed = 0; placed < request_->pods;) {
    if (bids.empty()) return false;
    const auto [bid, host] = bids.top();
    bids.pop();
    // Victims chosen since the bid may have raised the cost, or ruled the host out.
    const std::optional<Offer> offer = cheapest_on(host, refining_steps);
    if (!offer) continue;
    if (offer->cost > bid) {
      bids.emplace(offer->cost, host);
      continue;
    }
    for (const Ticket ticket : offer->victims) choose(ticket, true);
    victims_.insert(victims_.end(), offer->victims.begin(), offer->victims.end());
    ++pods_on_[host];
    if (++placed == request_->pods) break;
    invite(host);
    invite_hosts_of(offer->victims);
  }
  return true;
}

/// With the victims gone and the pods that it was given in place; nothing if those do not fit.
std::optional<Room> Trial::room_left_on(std::size_t host, std::vector<Slot>* slots) const {
  const Host& own = world_.cluster().hosts()[host];
  Room room = reservations_.room_for(world_, host, asker_);
  for (const Stay& stay : own.stays) {
    if (is_chosen_[stay.ticket]) room.give_back(stay.slot);
  }
  for (auto [pod, end] = seated_.equal_range(host); pod != end; ++pod) room.take(pod->second);
  const auto given = pods_on_.find(host);
  const Need need = own.need_of(*request_);
  for (std::int64_t pod = 0; given != pods_on_.end() && pod < given->second; ++pod) {
    if (!room.fits(need)) return std::nullopt;
    const Slot slot = room.slot_for(host, need, room, true);
    room.take(slot);
    if (slots != nullptr) slots->push_back(slot);
  }
  return room;
}

bool Trial::may_take_a_pod(std::size_t host) const {
  const Host& own = world_.cluster().hosts()[host];
  if (!own.takes_one_pod) return !own.is_drained;
  const auto given = pods_on_.find(host);
  return !own.is_drained && (given == pods_on_.end() || given->second == 0);
}

/// The further victims that make room for one more pod.
std::optional<Trial::Offer> Trial::cheapest_on(std::size_t host, int spare_steps) {
  const Host& own = world_.cluster().hosts()[host];
  std::optional<Room> room = may_take_a_pod(host) ? room_left_on(host) : std::nullopt;
  if (!room) return std::nullopt;
  const auto candidates = std::ranges::equal_range(candidates_, host, {}, &Candidate::host);
  effort_ += std::ssize(candidates);
  Search search{own, own.need_of(*request_), candidates, *room, spare_steps};
  for (const Stay& stay : own.stays) {
    if (!is_chosen_[stay.ticket] &&
        std::ranges::find(candidates, stay.ticket, &Candidate::ticket) != candidates.end()) {
      room->give_back(stay.slot);
    }
  }
  if (!room->fits(search.need)) return std::nullopt;
  descend(search, 0);
  if (!search.best && spare_steps == 0) return cheapest_on(host, refining_steps / 10);
  return std::move(search.best);
}

/// Depth first, the cheapest candidates first, so the first set that will do is a good one.
void Trial::descend(Search& search, std::size_t first) {
  if (search.room.fits(search.need)) {
    search.best = search.so_far;
    return;
  }
  const Cost cost_before = search.so_far.cost;
  for (std::size_t i = first; i < search.candidates.size(); ++i) {
    const Ticket ticket = search.candidates[i].ticket;
    Few<const Slot*, 2> slots;
    for (const Stay& stay : search.host.stays) {
      if (stay.ticket == ticket) slots.push_back(&stay.slot);
    }
    const auto helps = [&](const Slot* slot) {
      return would_help(*slot, search.room, search.need);
    };
    const auto cost = std::ranges::any_of(slots, helps) ? cost_of(ticket) : std::nullopt;
    if (!cost || (search.best && cost_before + *cost >= search.best->cost)) continue;

    choose(ticket, true);
    for (const Slot* slot : slots) search.room.give_back(*slot);
    search.so_far.victims.push_back(ticket);
    search.so_far.cost = cost_before + *cost;
    descend(search, i + 1);
    search.so_far.victims.pop_back();
    for (const Slot* slot : slots) search.room.take(*slot);
    choose(ticket, false);
    if (--search.spare_steps < 0) return;
  }
}

/// One where the victims leave room for one more pod.
std::optional<std::size_t> Trial::host_with_room(std::size_t other_than) const {
  const Cluster& cluster = world_.cluster();
  const auto takes_one_more = [&](std::size_t host) {
    if (host == other_than || !may_take_a_pod(host)) return false;
    const std::optional<Room> room = room_left_on(host);
    return room && room->fits(cluster.hosts()[host].need_of(*request_));
  };
  for (const auto& [host, pods] : pods_on_) {
    if (takes_one_more(host)) return host;
  }
  if (!cluster.hosts()[other_than].takes_one_pod) return std::nullopt;
  // The hosts that it has take no second pod, but a victim of several may leave others.
  for (const Ticket ticket : victims_) {
    for (const std::size_t host : world_.holders()[ticket].hosts) {
      const bool is_in_pool = cluster.nodes()[host].pool == cluster.pools()[option_.pool].name;
      if (is_in_pool && !pods_on_.contains(host) && takes_one_more(host)) return host;
    }
  }
  return std::nullopt;
}

/// Moves those that do not fit there to room that the other victims leave.
bool Trial::move_pods_off(std::size_t host) {
  while (!room_left_on(host)) {
    const auto other = host_with_room(host);
    if (!other) return false;
    ++pods_on_[*other];
    --pods_on_.at(host);
  }
  return true;
}

/// The last to be chosen were the dearest, so they are the first to be let off.
void Trial::spare_the_needless() {
  for (std::size_t i = victims_.size(); i-- > 0;) {
    const Ticket ticket = victims_[i];
    choose(ticket, false);
    const auto pods_before = pods_on_;
    const auto has_room = [&](std::size_t host) { return move_pods_off(host); };
    if (is_allowed() && std::ranges::all_of(world_.holders()[ticket].hosts, has_room)) {
      victims_.erase(victims_.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      pods_on_ = pods_before;
      choose(ticket, true);
    }
  }
}

}  // namespace drover::scheduler
