#pragma once

#include "model/share.h"
#include "scheduler/caps.h"
#include "scheduler/cluster.h"
#include "scheduler/meter.h"

namespace drover::scheduler {

/// By what right a project holds something: within its quota, within its fair share, or neither.
enum class Right : std::uint8_t { deserved, fair, borrowed };

/// A project's or a department's standing in one pool.
struct Account {
  using Bounds = std::array<std::optional<std::int64_t>, every_resource.size()>;
  using Wants = std::array<__int128, every_resource.size()>;

  Bounds quota;
  Bounds limit;
  Amount used{};      ///< With what is promised to it, and without what is leaving.
  Amount fixed{};     ///< The part of that which is not preemptible.
  Amount in_quota{};  ///< Of a department: what its projects use of their own quotas.
  Wants wanted_fixed{};
  Wants wanted_preemptible{};

  // As of the last `divide`:
  Amount demand{};
  Amount share{};
};

/// A project or a department.
struct Group {
  std::string name;
  std::optional<std::size_t> department;
  double weight = default_weight;
  Priority rank = Priority::medium_low;
  std::vector<Account> accounts;  ///< One for each pool.

  // Of a project:
  Meter recent;
  TimePoint last_served;  ///< When it last started what was first in its order.
};

/// What projects and departments deserve, hold and want.
class Accounts {
 public:
  /// Projects keep their numbers and their recent use. What they hold and want is forgotten.
  void configure(const Organization& organization, const Cluster& cluster);

  /// One that is not configured has no quota.
  std::size_t find_project(const std::string& name);

  [[nodiscard]] const std::vector<Group>& projects() const { return projects_; }
  Group& project(std::size_t number) { return projects_[number]; }

  void use(std::size_t project, std::size_t pool, const Amount& amount, bool preemptible, int sign);
  void want(std::size_t project, std::size_t pool, const Amount& amount, bool preemptible,
            std::int64_t runs);

  /// Adds the quotas and limits that such a run counts against.
  void add_charges(std::size_t project, std::size_t pool, const Amount& amount, bool preemptible,
                   Caps& caps, Charges& charges) const;

  /// Works out every fair share.
  void divide(const Cluster& cluster, const Fading& fading);

  /// The project's right to `amount`, if its use, which is to include that, moved by `change`.
  [[nodiscard]] Right right_to(std::size_t project, std::size_t pool, const Amount& amount,
                               const Amount& change) const;

  /// Whether the department's own quota covers `amount` of its use, if that moved by `change`.
  [[nodiscard]] bool is_covered(std::size_t department, std::size_t pool, const Amount& amount,
                                const Amount& change) const;

  /// The most that it uses of its share of any resource: 1 for all of it.
  [[nodiscard]] double fullness(std::size_t project, std::size_t pool) const;

  /// After `divide`; one for each pool.
  [[nodiscard]] std::vector<Share> shares_of(const std::string& name, bool is_department) const;

 private:
  void divide_resource(std::size_t pool, std::size_t resource, double total,
                       const std::vector<double>& recent_use);

  std::vector<std::string> pools_;
  std::vector<Group> projects_;
  std::vector<Group> departments_;
  std::map<std::string, std::size_t> project_numbers_;
};

}  // namespace drover::scheduler
