#include "slurm_commands/views/associations.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "os/account.h"

namespace drover::slurm_commands {
namespace {

void add_user(Roster& roster, const UserReport& user) {
  Submitter& submitter = roster.users[user.name];
  submitter = {user.administrator, {user.projects.begin(), user.projects.end()}};
  if (!user.administrator) return;
  for (const ProjectReport& project : roster.projects) submitter.projects.insert(project.name);
}

Result<> add_everybody(client::Client& client, Roster& roster) {
  for (std::int64_t seen = 0;;) {
    const UserList page = TRY(client.users("", {client::largest_page, seen})).value;
    for (const UserReport& user : page.users) {
      if (user.state == UserState::Active) {
        add_user(roster, user);
      } else {
        roster.users.erase(user.name);
      }
    }
    seen += std::ssize(page.users);
    if (page.users.empty() || seen >= page.total) return {};
  }
}

bool passes(const Words& allowed, const std::string& name) {
  return allowed.empty() || std::ranges::count(allowed, name) > 0;
}

}  // namespace

Words Roster::users_meant(Words names) const {
  const Result<os::Account> own = os::Accounts().of_uid(::getuid());
  if (own && std::ranges::count(names, own->name) > 0) names.push_back(caller);
  return names;
}

Result<Roster> load_roster(client::Client& client) {
  const UserReport me = TRY(client.me()).value;
  Roster roster{me.name};
  while (true) {
    ProjectList page =
        TRY(client.projects({client::largest_page, std::ssize(roster.projects)})).value;
    std::ranges::move(page.projects, std::back_inserter(roster.projects));
    if (page.projects.empty() || std::ssize(roster.projects) >= page.total) break;
  }
  for (const ProjectReport& project : roster.projects) {
    for (const std::string& member : project.members) {
      roster.users[member].projects.insert({project.name, std::string(default_name)});
    }
  }
  if (me.administrator) TRY(add_everybody(client, roster));
  add_user(roster, me);
  return roster;
}

std::vector<Association> associations_of(const Roster& roster, const Words& accounts,
                                         const Words& users) {
  std::vector<Association> found;
  for (const ProjectReport& project : roster.projects) {
    if (!passes(accounts, project.name)) continue;
    found.push_back({&project});
    for (const auto& [name, user] : roster.users) {
      if (passes(users, name) && user.projects.contains(project.name)) {
        found.push_back({&project, name});
      }
    }
  }
  return found;
}

Cell shares_of(const Association& association) {
  if (association.project == nullptr || !association.user.empty()) return "";
  return formatted("{}", association.project->weight);
}

}  // namespace drover::slurm_commands
