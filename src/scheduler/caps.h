#pragma once

#include <map>

#include "scheduler/room.h"

namespace drover::scheduler {

/// Names something that is counted, other than a node's room.
struct CapName {
  enum class Kind : std::uint8_t { user_runs, user_gpus, quota, limit, license };

  Kind kind = Kind::quota;
  std::string owner;  ///< A user, project, department or licence.
  std::string scope;  ///< The queue of a user's cap; the pool of a quota or limit.
  std::size_t resource = of_gpus;
  bool of_department = false;

  auto operator<=>(const CapName&) const = default;
};

struct Cap {
  struct Use {
    TimePoint end;
    Ticket ticket = 0;
    std::int64_t amount = 0;
  };

  std::int64_t capacity = 0;
  std::int64_t used = 0;
  std::vector<Use> uses;  ///< The first to end is first.
  CapName name;

  [[nodiscard]] std::int64_t free() const { return capacity - used; }
};

/// How much of a cap one run takes.
struct Charge {
  std::size_t cap = 0;
  std::int64_t amount = 0;
};
using Charges = Few<Charge, 2>;

/// Quotas, limits, what a queue allows a user, and licences. All are counted and waited for alike.
class Caps {
 public:
  /// The cap's number. It is made on first use.
  std::size_t find(CapName name, std::int64_t capacity);

  [[nodiscard]] const std::vector<Cap>& all() const { return caps_; }
  const Cap& operator[](std::size_t cap) const { return caps_[cap]; }

  /// One that is too large ever to be met, or else the first that is too large now.
  [[nodiscard]] const Charge* first_unmet(const Charges& charges) const;

  void take(const Charges& charges, Ticket ticket, TimePoint end);
  void give_back(const Charges& charges, Ticket ticket);

 private:
  std::vector<Cap> caps_;
  std::map<CapName, std::size_t> numbers_;
};

}  // namespace drover::scheduler
