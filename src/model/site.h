#pragma once

// What a Slurm cluster says of itself, and the queues and projects that follow from it.

#include "model/organization.h"

namespace drover {

struct Partition {
  std::string name;
  bool is_default = false;
  std::optional<Duration> max_time;
  Resources largest_node;

  bool operator==(const Partition&) const = default;
};

struct Site {
  std::vector<Partition> partitions;

  /// Each account, with the Unix names of its users. None without slurmdbd. A server that is not
  /// root's knows only its own account's.
  std::map<std::string, std::vector<std::string>> accounts;

  bool operator==(const Site&) const = default;

  /// The one of that name, or for no name the default one. Null if there is none.
  [[nodiscard]] const Partition* partition(std::string_view name) const {
    for (const Partition& each : partitions) {
      if (name.empty() ? each.is_default : each.name == name) return &each;
    }
    return nullptr;
  }
};

/// The configuration in force: the file's, with the site and the queues that are discovered there.
Config with_site(Config config, std::shared_ptr<const Site> site);

/// Gives the accounts of `config.site` their projects, if a pool is shared. Says whether anything
/// changed.
bool adopt_accounts(Organization& organization, const Config& config);

/// The account that a project's jobs run under; empty if that is left to Slurm.
std::string account_of(const Project& project, const Config& config);

/// The inverse. Null if no project has that account.
const Project* project_of_account(std::string_view account, const Organization& organization,
                                  const Config& config);

}  // namespace drover
