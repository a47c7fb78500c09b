#include "scheduler/layout.h"

#include <cmath>
#include <numeric>

#include "scheduler/preference.h"

namespace drover::scheduler {
namespace {

constexpr std::size_t most_tallies = 1024;
constexpr std::size_t most_steps = 2'000'000;

/// Of such pods, up to `most`.
std::int64_t count_fitting(const Room& room, const Need& need, std::int64_t most) {
  if (!room.fits(need)) return 0;
  return static_cast<std::int64_t>(std::min(room.pods_fitting(need), static_cast<double>(most)));
}

/// Gives each pod in turn the opening that suits it best, and says how many found one.
std::int64_t seat_role(const Cluster& cluster, const Request& pod, bool packs, std::size_t role,
                       std::vector<Opening>& openings, Layout& layout) {
  std::vector<Preference> choices;
  const auto consider = [&](std::size_t number) {
    const auto& [host, room, gathered] = openings[number];
    const Need need = cluster.hosts()[host].need_of(pod);
    if (!room.fits(need)) return;
    const double missing = gathered ? 1 - std::min(gathered->pods_fitting(need), 1.0) : 0;
    choices.push_back(gathered ? Preference{false, std::llround(missing * 1e6), 0, number}
                               : preference_for(room, need, packs, number));
    std::ranges::push_heap(choices, std::greater());
  };
  for (std::size_t number = 0; number < openings.size(); ++number) consider(number);
  std::int64_t seated = 0;
  for (; seated < pod.pods && !choices.empty(); ++seated) {
    std::ranges::pop_heap(choices, std::greater());
    const std::size_t number = std::get<3>(choices.back());
    choices.pop_back();
    auto& [host, room, gathered] = openings[number];
    const Slot slot = room.slot_for(host, cluster.hosts()[host].need_of(pod), room, true);
    room.take(slot);
    if (gathered) gathered->take(slot);
    layout.push_back({role, host});
    consider(number);
  }
  return seated;
}

/// Goes from host to host. The most numerous role fills what the others leave, and for each tally
/// of the others' pods so far only the way with the most fillers is kept.
class Search {
 public:
  Search(const Cluster& cluster, const Request& request) : cluster_(cluster) {
    const auto& roles = request.roles;
    filler_ =
        static_cast<std::size_t>(std::ranges::max_element(roles, {}, &Role::count) - roles.begin());
    for (std::size_t role = 0; role < roles.size() && tallies_ <= most_tallies; ++role) {
      pods_.push_back(request.of_role(role));
      units_.push_back(tallies_);
      tallies_ *= choices_of(role);
    }
  }

  std::optional<Layout> run(const std::vector<Opening>& openings) {
    if (tallies_ > most_tallies) return std::nullopt;
    std::vector<std::vector<Way>> rounds{std::vector<Way>(tallies_)};
    rounds[0][0].fillers = 0;
    std::size_t steps = 0;
    for (const Opening& opening : openings) {
      std::vector<Way> loads;
      list_loads(opening.host, opening.room, 0, 0, loads);
      steps += loads.size() * tallies_;
      if (steps > most_steps) break;
      rounds.push_back(after(rounds.back(), loads));
      if (rounds.back().back().fillers == pods_[filler_].pods) return retrace(rounds, openings);
    }
    return std::nullopt;
  }

 private:
  struct Way {
    std::size_t load = 0;       ///< The tally that the latest host takes.
    std::int64_t fillers = -1;  ///< Negative if there is no way.
  };

  /// A tally is a number with one digit for each role.
  [[nodiscard]] std::size_t choices_of(std::size_t role) const {
    return role == filler_ ? 1 : static_cast<std::size_t>(pods_[role].pods) + 1;
  }
  [[nodiscard]] std::size_t digit_of(std::size_t tally, std::size_t role) const {
    return tally / units_[role] % choices_of(role);
  }

  [[nodiscard]] bool may_add(std::size_t tally, std::size_t load) const {
    for (std::size_t role = 0; role < pods_.size(); ++role) {
      if (digit_of(tally, role) + digit_of(load, role) >= choices_of(role)) return false;
    }
    return true;
  }

  void list_loads(std::size_t host, Room room, std::size_t role, std::size_t load,
                  std::vector<Way>& loads) const {
    const Host& own = cluster_.hosts()[host];
    if (role == pods_.size()) {
      loads.push_back(
          {load, count_fitting(room, own.need_of(pods_[filler_]), pods_[filler_].pods)});
      return;
    }
    const Need need = own.need_of(pods_[role]);
    for (std::size_t count = 0; count < choices_of(role); ++count) {
      list_loads(host, room, role + 1, load + count * units_[role], loads);
      if (!room.fits(need)) break;
      room.take(room.slot_for(host, need, room, true));
    }
  }

  [[nodiscard]] std::vector<Way> after(const std::vector<Way>& before,
                                       const std::vector<Way>& loads) const {
    std::vector<Way> ways(tallies_);
    for (std::size_t tally = 0; tally < tallies_; ++tally) {
      if (before[tally].fillers < 0) continue;
      for (const auto& [load, fillers] : loads) {
        if (!may_add(tally, load)) continue;
        const std::int64_t sum = std::min(before[tally].fillers + fillers, pods_[filler_].pods);
        if (sum > ways[tally + load].fillers) ways[tally + load] = {load, sum};
      }
    }
    return ways;
  }

  [[nodiscard]] Layout retrace(const std::vector<std::vector<Way>>& rounds,
                               const std::vector<Opening>& openings) const {
    Layout layout;
    std::size_t tally = tallies_ - 1;
    for (std::size_t round = rounds.size() - 1; round > 0; --round) {
      const Way& way = rounds[round][tally];
      tally -= way.load;
      const auto fillers = static_cast<std::size_t>(way.fillers - rounds[round - 1][tally].fillers);
      for (std::size_t role = 0; role < pods_.size(); ++role) {
        layout.insert(layout.end(), role == filler_ ? fillers : digit_of(way.load, role),
                      Seat{role, openings[round - 1].host});
      }
    }
    return layout;
  }

  const Cluster& cluster_;
  std::vector<Request> pods_;  ///< By role.
  std::vector<std::size_t> units_;
  std::size_t filler_ = 0;
  std::size_t tallies_ = 1;
};

}  // namespace

Few<std::size_t, 4> largest_roles_first(const Request& request) {
  Few<std::size_t, 4> order(request.roles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return std::tie(request.roles[b].each, a) < std::tie(request.roles[a].each, b);
  });
  return order;
}

Layout lay_out(const Cluster& cluster, const Request& request, std::size_t pool,
               std::vector<Opening> openings) {
  std::erase_if(openings, [&](const Opening& opening) {
    const Host& host = cluster.hosts()[opening.host];
    return !host.mixes_roles || !opening.room.fits(host.need_of(request));
  });
  Layout layout;
  std::vector<Opening> left = openings;
  bool is_hopeless = false;
  const Few<std::size_t, 4> order = largest_roles_first(request);
  for (const std::size_t role : order) {
    const Request pod = request.of_role(role);
    const bool packs = cluster.pools()[pool].packs(pod);
    const std::int64_t seated = seat_role(cluster, pod, packs, role, left, layout);
    is_hopeless = is_hopeless || (role == order[0] && seated < pod.pods);
  }
  if (std::ssize(layout) < request.pods && !is_hopeless) {
    if (auto found = Search(cluster, request).run(openings)) layout = std::move(*found);
  }
  std::ranges::sort(layout);
  return layout;
}

std::vector<Slot> slots_for(const Cluster& cluster, const Request& request, const Layout& layout) {
  std::vector<Slot> slots;
  slots.reserve(layout.size());
  for (const auto& [role, number] : layout) {
    const Host& host = cluster.hosts()[number];
    slots.push_back(host.free.slot_for(number, host.need_of(request, role), host.free, true));
  }
  return slots;
}

}  // namespace drover::scheduler
