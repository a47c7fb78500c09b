#include "scheduler/accounts.h"

#include "scheduler/fair_share.h"

namespace drover::scheduler {
namespace {

/// Shares are rounded, or a moment of recent use would cost a project its last whole GPU.
constexpr Amount share_step{100, 100, 1 << 20};

constexpr std::int64_t most_demand = INT64_MAX / 2;

Account::Bounds bounds_of(const Amounts& amounts) {
  const auto count = [](const auto& bound) {
    return bound ? std::optional(bound->count) : std::nullopt;
  };
  return {count(amounts.gpus), count(amounts.cpus), count(amounts.memory)};
}

void set_terms(Group& group, const Unit& unit, const std::vector<std::string>& pools) {
  group.weight = unit.weight;
  group.rank = unit.rank;
  group.accounts.clear();
  for (const std::string& pool : pools) {
    const Allowance allowance = unit.allowance_in(pool);
    group.accounts.push_back({bounds_of(allowance.quota), bounds_of(allowance.limit)});
  }
}

/// What a quota is mainly judged by.
std::size_t main_resource(const Account& account, const Amount& amount) {
  if (amount[of_gpus] > 0) return of_gpus;
  return account.quota[of_cpus] || amount[of_memory] == 0 ? of_cpus : of_memory;
}

bool is_within_quota(const Account& account, const Amount& amount, const Amount& change) {
  return account.quota[main_resource(account, amount)] &&
         std::ranges::all_of(every_resource, [&](std::size_t resource) {
           const auto& quota = account.quota[resource];
           return amount[resource] == 0 || !quota ||
                  account.used[resource] + change[resource] <= *quota;
         });
}

std::int64_t used_of_quota(const Account& account, std::size_t resource, std::int64_t change = 0) {
  return std::min(account.used[resource] + change, account.quota[resource].value_or(0));
}

std::int64_t limited(const Account& account, std::size_t resource, __int128 demand) {
  const std::int64_t most =
      std::max(account.limit[resource].value_or(most_demand), account.fixed[resource]);
  return static_cast<std::int64_t>(std::min<__int128>(demand, most));
}

std::int64_t demand_of(const Account& account, std::size_t resource) {
  const std::int64_t quota_left = std::max<std::int64_t>(
      account.quota[resource].value_or(most_demand) - account.fixed[resource], 0);
  return limited(account, resource,
                 account.used[resource] + account.wanted_preemptible[resource] +
                     std::min<__int128>(account.wanted_fixed[resource], quota_left));
}

Claimant claimant_of(const Group& group, std::size_t pool, std::size_t resource,
                     double recent_use) {
  const Account& account = group.accounts[pool];
  return {static_cast<double>(account.quota[resource].value_or(0)),
          static_cast<double>(account.fixed[resource]),
          static_cast<double>(account.demand[resource]),
          group.weight,
          group.rank,
          recent_use};
}

void set_share(Account& account, std::size_t resource, double share) {
  const std::int64_t demand = account.demand[resource];
  const std::int64_t step = share_step[resource];
  account.share[resource] =
      share >= static_cast<double>(demand)
          ? demand
          : std::min<std::int64_t>(demand, std::llround(share / static_cast<double>(step)) * step);
}

}  // namespace

void Accounts::configure(const Organization& organization, const Cluster& cluster) {
  pools_.clear();
  for (const Pool& pool : cluster.pools()) pools_.push_back(pool.name);
  departments_.clear();
  for (const Department& department : organization.departments) {
    set_terms(departments_.emplace_back(Group{.name = department.name}), department, pools_);
  }
  for (Group& group : projects_) {
    set_terms(group, {}, pools_);
    group.department.reset();
  }
  for (const Project& configured : organization.projects) {
    Group& group = projects_[find_project(configured.name)];
    set_terms(group, configured, pools_);
    for (std::size_t i = 0; i < departments_.size(); ++i) {
      if (departments_[i].name == configured.department) group.department = i;
    }
  }
}

std::size_t Accounts::find_project(const std::string& name) {
  const auto [entry, is_new] = project_numbers_.try_emplace(name, projects_.size());
  if (is_new) set_terms(projects_.emplace_back(Group{.name = name}), {}, pools_);
  return entry->second;
}

void Accounts::use(std::size_t project, std::size_t pool, const Amount& amount, bool preemptible,
                   int sign) {
  Account& own = projects_[project].accounts[pool];
  const auto count_in = [&](Account& account) {
    add_to(account.used, amount, sign);
    if (!preemptible) add_to(account.fixed, amount, sign);
  };
  if (const auto department = projects_[project].department) {
    Account& parent = departments_[*department].accounts[pool];
    count_in(parent);
    for (const std::size_t resource : every_resource) {
      parent.in_quota[resource] +=
          used_of_quota(own, resource, sign * amount[resource]) - used_of_quota(own, resource);
    }
  }
  count_in(own);
}

void Accounts::want(std::size_t project, std::size_t pool, const Amount& amount, bool preemptible,
                    std::int64_t runs) {
  Account& account = projects_[project].accounts[pool];
  Account::Wants& wants = preemptible ? account.wanted_preemptible : account.wanted_fixed;
  for (const std::size_t resource : every_resource) {
    wants[resource] += __int128{amount[resource]} * runs;
  }
}

void Accounts::add_charges(std::size_t project, std::size_t pool, const Amount& amount,
                           bool preemptible, Caps& caps, Charges& charges) const {
  const auto charge = [&](const Group& group, bool of_department) {
    const auto against = [&](CapName::Kind kind, const Account::Bounds& bounds) {
      for (const std::size_t resource : every_resource) {
        if (!bounds[resource] || amount[resource] == 0) continue;
        charges.push_back({caps.find({kind, group.name, pools_[pool], resource, of_department},
                                     *bounds[resource]),
                           amount[resource]});
      }
    };
    if (!preemptible) against(CapName::Kind::quota, group.accounts[pool].quota);
    against(CapName::Kind::limit, group.accounts[pool].limit);
  };
  charge(projects_[project], false);
  if (const auto department = projects_[project].department) {
    charge(departments_[*department], true);
  }
}

void Accounts::divide(const Cluster& cluster, const Fading& fading) {
  std::vector<double> recent_use;
  recent_use.reserve(projects_.size());
  for (const Group& group : projects_) {
    recent_use.push_back(group.recent.read(fading) / fading.saturation());
  }
  for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
    for (const std::size_t resource : every_resource) {
      divide_resource(pool, resource, static_cast<double>(cluster.pools()[pool].capacity[resource]),
                      recent_use);
    }
  }
}

/// Among the departments and the projects that have none, and then within each department.
void Accounts::divide_resource(std::size_t pool, std::size_t resource, double total,
                               const std::vector<double>& recent_use) {
  struct Siblings {
    std::vector<Claimant> claimants;
    std::vector<Account*> accounts;

    std::vector<double> share_out(double amount, std::size_t of) {
      std::vector<double> shares = fair_shares(amount, claimants);
      for (std::size_t i = 0; i < shares.size(); ++i) set_share(*accounts[i], of, shares[i]);
      return shares;
    }
  };
  Siblings top;
  std::vector<Siblings> within(departments_.size());
  for (std::size_t i = 0; i < projects_.size(); ++i) {
    Account& account = projects_[i].accounts[pool];
    account.demand[resource] = demand_of(account, resource);
    account.share[resource] = 0;
    if (account.demand[resource] == 0) continue;
    Siblings& siblings = projects_[i].department ? within[*projects_[i].department] : top;
    siblings.claimants.push_back(claimant_of(projects_[i], pool, resource, recent_use[i]));
    siblings.accounts.push_back(&account);
  }
  const std::size_t first_department = top.claimants.size();
  for (std::size_t i = 0; i < departments_.size(); ++i) {
    Account& account = departments_[i].accounts[pool];
    __int128 demand = 0;
    for (const Account* child : within[i].accounts) demand += child->demand[resource];
    account.demand[resource] = limited(account, resource, demand);
    Claimant& claimant =
        top.claimants.emplace_back(claimant_of(departments_[i], pool, resource, 0));
    for (const Claimant& child : within[i].claimants) {
      claimant.recent_use += child.recent_use;
      if (!account.quota[resource]) claimant.quota += std::min(child.quota, child.demand);
    }
    top.accounts.push_back(&account);
  }
  if (top.claimants.empty()) return;
  const std::vector<double> shares = top.share_out(total, resource);
  for (std::size_t i = 0; i < departments_.size(); ++i) {
    within[i].share_out(shares[first_department + i], resource);
  }
}

Right Accounts::right_to(std::size_t project, std::size_t pool, const Amount& amount,
                         const Amount& change) const {
  const Account& own = projects_[project].accounts[pool];
  const auto has_room_in_department = [&](std::size_t resource) {
    const Account& parent = departments_[*projects_[project].department].accounts[pool];
    return amount[resource] == 0 || !parent.quota[resource] ||
           parent.in_quota[resource] - used_of_quota(own, resource) +
                   used_of_quota(own, resource, change[resource]) <=
               *parent.quota[resource];
  };
  if (is_within_quota(own, amount, change) &&
      (!projects_[project].department ||
       std::ranges::all_of(every_resource, has_room_in_department))) {
    return Right::deserved;
  }
  const bool is_fair = std::ranges::all_of(every_resource, [&](std::size_t resource) {
    return amount[resource] == 0 || own.used[resource] + change[resource] <= own.share[resource];
  });
  return is_fair ? Right::fair : Right::borrowed;
}

bool Accounts::is_covered(std::size_t department, std::size_t pool, const Amount& amount,
                          const Amount& change) const {
  return is_within_quota(departments_[department].accounts[pool], amount, change);
}

double Accounts::fullness(std::size_t project, std::size_t pool) const {
  const Account& account = projects_[project].accounts[pool];
  // A share that covers the whole demand shows no contest, so it must not outweigh one that does.
  double contested = -1;
  double any = 0;
  for (const std::size_t resource : every_resource) {
    if (account.demand[resource] == 0) continue;
    const double part = account.share[resource] == 0
                            ? 1e9 + static_cast<double>(account.used[resource])
                            : static_cast<double>(account.used[resource]) /
                                  static_cast<double>(account.share[resource]);
    any = std::max(any, part);
    if (account.share[resource] < account.demand[resource]) contested = std::max(contested, part);
  }
  return contested < 0 ? any : contested;
}

std::vector<Share> Accounts::shares_of(const std::string& name, bool is_department) const {
  const std::vector<Group>& groups = is_department ? departments_ : projects_;
  const auto group = std::ranges::find(groups, name, &Group::name);
  std::vector<Share> shares;
  for (std::size_t pool = 0; group != groups.end() && pool < pools_.size(); ++pool) {
    const Account& account = group->accounts[pool];
    Amount pending = account.demand;
    for (const std::size_t resource : every_resource) {
      pending[resource] -= std::min(account.used[resource], pending[resource]);
    }
    shares.push_back({pools_[pool], to_resources(account.used), to_resources(account.fixed),
                      to_resources(pending), to_resources(account.share)});
  }
  return shares;
}

}  // namespace drover::scheduler
