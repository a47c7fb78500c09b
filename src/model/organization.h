#pragma once

// Who deserves what. Administrators keep it in the database; docs/sharing.md has the rules.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/config.h"
#include "model/spec.h"

namespace drover {

/// A bound on each resource, where there is one.
struct Amounts {
  std::optional<Milli> gpus;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;

  bool operator==(const Amounts&) const = default;
};
DROVER_RECORD(Amounts, (), gpus, cpus, memory)

struct Allowance {
  Amounts quota;  ///< Guaranteed, and the most that non-preemptible work may hold.
  Amounts limit;  ///< The most that all work may hold.
};
DROVER_RECORD(Allowance, (), quota, limit)

inline constexpr double default_weight = 2;

/// A department or a project. Its own Allowance holds in each pool, unless `pools` replaces a part.
struct Unit : Allowance {
  std::string name;
  double weight = default_weight;        ///< Its part of what is idle, among siblings of its rank.
  Priority rank = Priority::medium_low;  ///< A higher rank is lent all that it wants first.
  std::map<std::string, Allowance> pools;

  [[nodiscard]] Allowance allowance_in(const std::string& pool) const;
};
DROVER_RECORD(Unit, (Allowance), name, weight, rank, pools)

/// Its administrators and viewers are those of each of its projects too.
struct Department : Unit {
  std::vector<std::string> administrators;
  std::vector<std::string> viewers;
};
DROVER_RECORD(Department, (Unit), administrators, viewers)

BOOST_DEFINE_ENUM_CLASS(IdleAction, stop, preempt)

/// What becomes of a run whose GPUs have all done nothing for some time.
struct IdleGpuRule {
  Duration after{};
  IdleAction action = IdleAction::stop;
  std::optional<Duration> warn_before;
  std::vector<WorkloadType> types;  ///< Empty for all but inference.

  bool operator==(const IdleGpuRule&) const = default;
};
DROVER_RECORD(IdleGpuRule, (), after, action, warn_before, types)

struct Project : Unit {
  std::optional<std::string> department;
  std::vector<std::string> members;          ///< User names. Everybody may use the default project.
  std::vector<std::string> administrators;   ///< Each is among the members too.
  std::vector<std::string> viewers;          ///< None is a member.
  std::optional<std::string> slurm_account;  ///< By default its name, if Slurm has that account.
  bool discovered = false;                   ///< It stands for an account, whose users are members.
  std::optional<std::string> namespace_;     ///< One that exists; by default Drover makes its own.
  PodSecurity pod_security = PodSecurity::baseline;
  std::optional<IdleGpuRule> idle_gpus;
  std::optional<PoolPolicy> policy;
};
DROVER_RECORD(Project, (Unit), department, members, administrators, viewers, slurm_account,
              discovered, namespace_, pod_security, idle_gpus, policy)

/// What a workload of one type is, unless it or its queue says otherwise.
struct TypeDefaults {
  WorkloadType type = WorkloadType::batch;
  Category category = Category::Build;
  Priority priority = Priority::medium;
  bool preemptible = false;
};
DROVER_RECORD(TypeDefaults, (), type, category, priority, preemptible)

/// A node that takes no new work.
struct Drain {
  std::string node;
  std::string reason;
  std::string user;
  TimePoint since;
};
DROVER_RECORD(Drain, (), node, reason, user, since)

/// What a project may spend, other than its balances. It is here once it has any of these.
struct Funding {
  std::string project;
  Money overdraft;  ///< How far below zero the project's own wallet may go.
  std::optional<Money> monthly_budget;
  std::map<std::string, Money> member_budgets;
  std::vector<std::string> sub_wallets;  ///< These members draw on their own, and on nothing else.
  std::optional<TimePoint> ends_at;      ///< From then on, it can spend nothing.
};
DROVER_RECORD(Funding, (), project, overdraft, monthly_budget, member_budgets, sub_wallets, ends_at)

struct Organization {
  std::vector<Department> departments;
  std::vector<Project> projects{{{.name = std::string(default_name)}}};

  /// One for each WorkloadType, in its order.
  std::vector<TypeDefaults> types{
      {WorkloadType::batch, Category::Build, Priority::medium, false},
      {WorkloadType::training, Category::Train, Priority::low, true},
      {WorkloadType::workspace, Category::Build, Priority::high, false},
      {WorkloadType::inference, Category::Deploy, Priority::very_high, false}};
  std::vector<Drain> drains;
  std::vector<Funding> funding;

  [[nodiscard]] const Project* project(std::string_view name) const;
  [[nodiscard]] const Department* department(std::string_view name) const;
  [[nodiscard]] const Drain* drain_of(std::string_view node) const;
  [[nodiscard]] const TypeDefaults& defaults_of(WorkloadType type) const {
    return types.at(static_cast<std::size_t>(type));
  }
};
DROVER_RECORD(Organization, (), departments, projects, types, drains, funding)

/// Whether the user may submit to the project without being an administrator.
bool is_member(const Project& project, const std::string& user);

/// Refuses a name, quota, limit or weight that makes no sense, by its field.
Result<> check_unit(const Unit& unit);

}  // namespace drover
