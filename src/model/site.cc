#include "model/site.h"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <set>

#include "base/text.h"
#include "model/partitions.h"
#include "model/reorganizing.h"

namespace drover {
namespace {

bool is_dedicated(const std::string& partition, const Config& config) {
  return std::ranges::any_of(config.pools, [&](const PoolConfig& pool) {
    return !pool.is_shared() && partition_of(pool, config) == partition;
  });
}

/// Whether a configured queue stands for it. One that merely runs there, as its pool's own, does
/// so if it has any rule that another queue would be a way round.
bool is_spoken_for(const std::string& partition, const Config& config) {
  return std::ranges::any_of(config.queues, [&](const QueueConfig& queue) {
    return queue.name == partition || queue.partition == partition ||
           (runs_in(queue, partition, config) && has_rules(queue));
  });
}

/// The shared pool whose partition it is, or else the first. There must be one.
const PoolConfig& pool_for(const std::string& partition, const Config& config) {
  const auto own = std::ranges::find_if(config.pools, [&](const PoolConfig& pool) {
    return is_shared_partition(pool) && partition_of(pool, config) == partition;
  });
  if (own != config.pools.end()) return *own;
  return *std::ranges::find_if(config.pools, is_shared_partition);
}

/// The account's own name, or if that cannot be a project's or is taken, one like it.
std::string project_name_for(const std::string& account, const std::set<std::string>& taken,
                             const Site& site) {
  constexpr std::size_t longest_stem = 55;
  if (!taken.contains(account) && check_unit({.name = account})) return account;
  std::string stem;
  for (const char c : account.substr(0, longest_stem)) {
    const bool is_plain = c > 0 && std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (is_plain || (!stem.empty() && !stem.ends_with('-'))) stem += is_plain ? c : '-';
  }
  if (stem.ends_with('-')) stem.pop_back();
  if (stem.empty()) stem = "account";
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? stem : formatted("{}-{}", stem, number);
    if (!taken.contains(name) && !site.accounts.contains(name) && check_unit({.name = name})) {
      return name;
    }
  }
}

/// Says whether anything changed.
bool set_members(Project& project, const std::vector<std::string>& users) {
  if (project.members == users) return false;
  std::vector<std::string> members;
  std::ranges::copy_if(users, std::back_inserter(members), can_be_users_name);
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  if (project.members == members) return false;
  const auto is_listed = [&](const std::string& user) {
    return std::ranges::binary_search(members, user);
  };
  std::erase_if(project.administrators, [&](const std::string& user) { return !is_listed(user); });
  std::erase_if(project.viewers, is_listed);
  project.members = std::move(members);
  return true;
}

}  // namespace

Config with_site(Config config, std::shared_ptr<const Site> site) {
  config.site = std::move(site);
  if (!config.site || !has_shared_partition(config)) return config;
  for (QueueConfig& queue : config.queues) {
    const auto is_shared = [&](const PoolConfig& pool) {
      return is_shared_partition(pool) && reaches(queue, pool.name);
    };
    if (queue.partition.empty() && config.site->partition(queue.name) != nullptr &&
        !is_dedicated(queue.name, config) && std::ranges::any_of(config.pools, is_shared)) {
      queue.partition = queue.name;
    }
  }
  std::vector<QueueConfig> discovered;
  for (const Partition& partition : config.site->partitions) {
    const std::string& name = partition.name;
    if (printable(name) != name || is_dedicated(name, config) || is_spoken_for(name, config)) {
      continue;
    }
    discovered.push_back({.name = name,
                          .pools = {pool_for(name, config).name},
                          .partition = name,
                          .is_discovered = true});
  }
  std::ranges::sort(discovered, {}, &QueueConfig::name);
  std::ranges::move(discovered, std::back_inserter(config.queues));
  return config;
}

bool adopt_accounts(Organization& organization, const Config& config) {
  // With no accounts at all, it is slurmdbd that has gone, and not they.
  if (!config.site || config.site->accounts.empty() || !has_shared_partition(config)) return false;
  const auto& accounts = config.site->accounts;
  const std::vector<std::string> nobody;
  bool has_changed = false;
  std::set<std::string> claimed;
  for (Project& project : organization.projects) {
    std::string account = account_of(project, config);
    if (project.discovered) {
      const auto found = accounts.find(account);
      has_changed |= set_members(project, found == accounts.end() ? nobody : found->second);
    }
    claimed.insert(std::move(account));
  }

  std::set<std::string> taken;
  for (const auto& [account, users] : accounts) {
    if (users.empty() || account == root_account || claimed.contains(to_lower(account))) continue;
    if (taken.empty()) {
      for (const Project& project : organization.projects) taken.insert(project.name);
    }
    Project project{{.name = project_name_for(account, taken, *config.site)}};
    project.discovered = true;
    if (project.name != account) project.slurm_account = account;
    set_members(project, users);
    taken.insert(project.name);
    organization.projects.push_back(std::move(project));
  }
  if (taken.empty()) return has_changed;
  std::ranges::sort(organization.projects, {}, &Project::name);
  return true;
}

std::string account_of(const Project& project, const Config& config) {
  // Slurm keeps the names of accounts in lower case, however they are given.
  std::string account = to_lower(project.slurm_account.value_or(project.name));
  const bool exists = config.site && config.site->accounts.contains(account);
  if (!exists && !project.slurm_account && !project.discovered) account.clear();
  return account;
}

const Project* project_of_account(std::string_view account, const Organization& organization,
                                  const Config& config) {
  if (account.empty()) return nullptr;
  const std::string wanted = to_lower(account);
  // One that was made by hand comes first, and then one that has the account's name.
  const auto rank = [](const Project& project) {
    return std::pair(project.discovered, project.slurm_account.has_value());
  };
  const Project* best = nullptr;
  for (const Project& project : organization.projects) {
    const std::string& name = project.slurm_account ? *project.slurm_account : project.name;
    if (name.size() != wanted.size() || account_of(project, config) != wanted) continue;
    if (best == nullptr || rank(project) < rank(*best)) best = &project;
  }
  return best;
}

}  // namespace drover
