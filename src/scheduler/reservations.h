#pragma once

#include "scheduler/world.h"

namespace drover::scheduler {

/// Who wants room, and for how long.
struct Asker {
  std::int64_t job = 0;
  std::size_t project = 0;
  bool is_deserved = false;
  TimePoint end = never;  ///< If it starts now.
};

/// What is kept for a job that must wait.
struct Reservation {
  Asker holder;

  /// Others may use what is kept if they end by then.
  TimePoint start;

  /// Whether time limits guarantee the start. If not, it is a guess, and all that the job needs is
  /// kept from now on, so that the job is sure to start once those without a limit have ended.
  bool is_firm = false;

  /// Whether room has to be gathered for it, and its start is near. It is then no longer put off
  /// for work that comes later.
  bool is_imminent = false;

  /// Work within its quota does not wait for another project's borrowing.
  [[nodiscard]] bool binds(const Asker& other) const {
    return other.end > start &&
           (!other.is_deserved || holder.is_deserved || other.project == holder.project);
  }
};

/// The reservations of one pass, on nodes and on caps.
class Reservations {
 public:
  /// Of each of some pods.
  using Roles = Few<std::size_t, 2>;

  /// Keeps room where the line's first run will fit soonest, among these options. Gives the pool,
  /// or nothing if no node will do even when empty.
  std::optional<std::size_t> keep_room(const World& world, const Line& line,
                                       const Few<std::pair<const Option*, Asker>, 1>& options);

  /// For a run that lacks only this charge. The first to ask for a cap is the only one served.
  void keep_cap(const World& world, const Request& request, std::size_t pool, const Charge& charge,
                const Asker& asker);

  /// Takes a run that starts now out of what is spare.
  void count(const Asker& asker, const std::vector<Slot>& slots, const Charges& charges);

  [[nodiscard]] bool touches(std::size_t host) const { return on_hosts_.contains(host); }

  /// The part of a host's free room that the asker may use.
  [[nodiscard]] Room room_for(const World& world, std::size_t host, const Asker& asker) const;

  /// The first that keeps some of the host from the asker.
  [[nodiscard]] const Reservation* on_host(std::size_t host, const Asker& asker) const;

  /// The first that leaves too little of the cap.
  [[nodiscard]] const Reservation* against(const Charge& charge, const Asker& asker) const;

  [[nodiscard]] const Reservation* room_kept_for(std::int64_t job) const;
  [[nodiscard]] std::vector<std::int64_t> imminent_jobs() const;

  /// A start that is guessed recedes as runs go on. So this one, which was held up, may soon get
  /// by.
  void note_held_up(const World& world, const Asker& asker);
  [[nodiscard]] TimePoint next_opening() const { return next_opening_; }

  [[nodiscard]] const Reservation& last() const { return all_.back(); }

 private:
  struct KeptRoom {
    std::size_t reservation = 0;
    Room spare;
    Few<Stay, 1> stays;  ///< Later reservations take these as held from now on.
  };
  struct KeptCap {
    std::size_t reservation = 0;
    std::int64_t spare = 0;
  };
  class Outlook;
  struct Chance;

  [[nodiscard]] Outlook outlook_on(const World& world, std::size_t host) const;
  [[nodiscard]] std::vector<Chance> best_chances(const World& world, const Request& request,
                                                 std::size_t pool) const;
  [[nodiscard]] std::vector<Chance> chances_of_roles(const World& world, const Request& request,
                                                     std::size_t pool) const;
  void keep_on_host(const World& world, const Line& line, std::size_t host, const Roles& pods);
  void keep_of_cap(const World& world, const Charge& charge);

  std::vector<Reservation> all_;
  std::vector<std::size_t> of_room_;
  TimePoint next_opening_ = never;
  std::map<std::size_t, Few<KeptRoom, 1>> on_hosts_;
  std::map<std::size_t, Few<KeptCap, 1>> on_caps_;
};

}  // namespace drover::scheduler
