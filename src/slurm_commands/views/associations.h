#pragma once

// Projects and who may submit to them, as the accounts and associations of sshare and sacctmgr.

#include <set>

#include "client/client.h"
#include "slurm_commands/arguments.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands {

struct Submitter {
  std::optional<bool> is_administrator;  ///< If the caller may know.
  std::set<std::string> projects;
};

/// As much as the caller may see.
struct Roster {
  std::string caller;
  std::vector<ProjectReport> projects;
  std::map<std::string, Submitter> users;

  /// `names`, with the caller if they have the name of this process's Unix account.
  [[nodiscard]] Words users_meant(Words names) const;
};

Result<Roster> load_roster(client::Client& client);

/// A project's own row, or a user's in it.
struct Association {
  const ProjectReport* project = nullptr;
  std::string user;
};

/// Each project of `accounts`, followed by those of `users` who may submit to it. A list that is
/// empty lets everything pass.
std::vector<Association> associations_of(const Roster& roster, const Words& accounts,
                                         const Words& users);

/// The project's weight, in its own row.
Cell shares_of(const Association& association);

}  // namespace drover::slurm_commands
