#pragma once

#include "scheduler/layout.h"
#include "scheduler/preemption.h"

namespace drover::scheduler {

/// One search for victims, for one run in one pool. It changes nothing in the world.
class Trial {
 public:
  /// `right` is what the run must have to its room once its victims have left.
  Trial(const World& world, const Reservations& reservations, const Line& line,
        const Option& option, const Asker& asker, Right right);

  /// `open_hosts` are those where a pod might fit without any victim.
  std::optional<Plan> run(const std::vector<std::size_t>& open_hosts);

  /// About how many holders it has looked at.
  [[nodiscard]] std::int64_t effort() const { return effort_; }

 private:
  /// Of evicting some holders. The lower, the better.
  struct Cost {
    int tier = 0;  ///< Of the one that is best protected.
    double lost_work = 0;

    auto operator<=>(const Cost&) const = default;
    Cost operator+(const Cost& other) const {
      return {std::max(tier, other.tier), lost_work + other.lost_work};
    }
  };
  struct Candidate {
    std::size_t host = 0;
    Cost cost;
    Ticket ticket = 0;

    auto operator<=>(const Candidate&) const = default;
  };
  struct Offer {
    Cost cost;
    Few<Ticket, 8> victims;
  };
  struct Search;

  [[nodiscard]] std::optional<Cost> cost_of(Ticket ticket) const;
  void choose(Ticket ticket, bool is_chosen);
  void gather_candidates();

  [[nodiscard]] bool has_right() const;
  [[nodiscard]] bool is_met(const Charge& charge) const;
  [[nodiscard]] bool is_allowed() const;
  template <class Condition>
  bool choose_until(std::vector<Ticket> tickets, const Condition& is_enough);
  void choose_all(std::vector<Ticket> tickets);

  bool place_pods(const std::vector<std::size_t>& open_hosts);
  std::optional<Room> room_left_on(std::size_t host, std::vector<Slot>* slots = nullptr) const;
  std::optional<Offer> cheapest_on(std::size_t host, int spare_steps);
  void descend(Search& search, std::size_t first);
  [[nodiscard]] bool may_take_a_pod(std::size_t host) const;
  [[nodiscard]] std::optional<std::size_t> host_with_room(std::size_t other_than) const;
  bool move_pods_off(std::size_t host);
  void spare_the_needless();

  std::optional<Plan> plan_for_roles(const std::vector<std::size_t>& open_hosts);
  std::optional<Layout> place_role_by_role(const std::vector<std::size_t>& open_hosts);
  std::optional<Layout> layout_on(std::vector<std::size_t> hosts);

  const World& world_;
  const Reservations& reservations_;
  const Line& line_;
  const Request* request_;  ///< Or those of its pods that are being placed.
  const Option& option_;
  const Asker& asker_;
  const Right right_;

  std::vector<Candidate> candidates_;  ///< By host, then cost.
  std::vector<bool> is_chosen_;        ///< By ticket.
  std::vector<Ticket> victims_;
  std::vector<Amount> project_change_;
  std::map<std::size_t, Amount> department_change_;
  std::map<std::size_t, std::int64_t> pods_on_;
  std::multimap<std::size_t, Slot> seated_;  ///< The pods of earlier roles, by host.
  std::int64_t effort_ = 0;
};

}  // namespace drover::scheduler
