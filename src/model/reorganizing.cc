#include "model/reorganizing.h"

#include <algorithm>

#include "base/text.h"
#include "model/idle_gpus.h"
#include "model/kubernetes_names.h"
#include "model/limits.h"
#include "model/roles.h"

namespace drover {
namespace {

constexpr std::size_t most_members = 10'000;
constexpr std::size_t longest_reason = 1000;

template <class Entry>
Result<Entry*> find_named(std::vector<Entry>& entries, std::string_view noun,
                          const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found == entries.end()) return no_such(noun, name, names_in(entries));
  return &*found;
}

template <class Entry>
Result<> insert_named(std::vector<Entry>& entries, std::string_view noun, Entry entry) {
  if (std::ranges::count(entries, entry.name, &Entry::name) > 0) {
    return fail_field("name", formatted("there is already a {} {}", noun, entry.name),
                      formatted("change it with `drover {} update {}`", noun, entry.name),
                      ErrorCode::Conflict);
  }
  entries.push_back(std::move(entry));
  std::ranges::sort(entries, {}, &Entry::name);
  return {};
}

/// What the patch removes takes its value from `defaults`.
template <class T>
Result<T> patched(const T& current, const Value& patch, T defaults = {}) {
  Value document = to_value(current);
  merge_patch(document, patch);
  TRY(Codec<T>::read(document, defaults, Place{}));
  return defaults;
}

/// Checks a unit, and drops pools that it says nothing about. A pool that has left the
/// configuration may stay, so that it stands in the way of no other change.
Result<> settle_unit(Unit& unit, const Unit& before, const Config& config) {
  if (!before.name.empty() && unit.name != before.name) {
    return fail_field("name", "it cannot change", "leave it out");
  }
  const std::vector<std::string> pools = names_in(config.pools);
  for (const auto& [pool, allowance] : unit.pools) {
    if (std::ranges::count(pools, pool) > 0 || before.pools.contains(pool)) continue;
    return fail_field("pools." + printable(pool.substr(0, 100)), "there is no pool " + quote(pool),
                      suggest(pool, pools));
  }
  std::erase_if(unit.pools, [](const auto& entry) {
    return entry.second.quota == Amounts{} && entry.second.limit == Amounts{};
  });
  return check_unit(unit);
}

Result<> check_user(std::string_view field, const std::string& user) {
  if (can_be_users_name(user)) return {};
  return fail_field(field, quote(user) + " cannot be a user's name", "give one account's name");
}

Result<> settle_users(std::string_view field, std::vector<std::string>& users) {
  for (std::size_t i = 0; i < users.size(); ++i) {
    TRY(check_user(formatted("{}[{}]", field, i), users[i]));
  }
  std::ranges::sort(users);
  users.erase(std::unique(users.begin(), users.end()), users.end());
  if (users.size() <= most_members) return {};
  return fail_field(field, formatted("there can be at most {} {}", most_members, field), "split it",
                    ErrorCode::TooLarge);
}

/// `others` is sorted.
Result<> settle_viewers(std::vector<std::string>& viewers, const std::vector<std::string>& others) {
  TRY(settle_users("viewers", viewers));
  for (const std::string& user : viewers) {
    if (!std::ranges::binary_search(others, user)) continue;
    return fail_field("viewers", user + " has another role too", "list each user in one role");
  }
  return {};
}

Result<> settle_roles(Project& project) {
  TRY(settle_users("members", project.members));
  TRY(settle_users("administrators", project.administrators));
  for (const std::string& user : project.administrators) {
    if (std::ranges::binary_search(project.members, user)) continue;
    return fail_field("administrators", user + " is not among the members",
                      "list them in both, or in neither");
  }
  return settle_viewers(project.viewers, project.members);
}

Result<> settle_roles(Department& department) {
  TRY(settle_users("administrators", department.administrators));
  return settle_viewers(department.viewers, department.administrators);
}

template <class Entry>
Result<> give_role(Entry& entry, const std::string& user, ProjectRole role) {
  TRY(check_user("user", user));
  Entry changed = entry;
  set_role(changed, user, role);
  TRY(settle_roles(changed));
  entry = std::move(changed);
  return {};
}

/// `listed` is those of its users whom a slip of the finger may have missed.
template <class Entry>
Result<> take_role(Entry& entry, std::string_view noun, const std::string& user,
                   std::vector<std::string> listed) {
  if (listed_role(entry, user)) {
    set_role(entry, user, std::nullopt);
    return {};
  }
  listed.insert(listed.end(), entry.viewers.begin(), entry.viewers.end());
  const auto close = nearest(user, listed);
  return fail(ErrorCode::NotFound,
              formatted("{} is not among the members of {} {}", quote(user), noun, entry.name),
              close ? formatted("did you mean {}?", *close)
                    : formatted("`drover {} get {}` shows them", noun, entry.name));
}

Result<> check_account(const Project& project, const Project& before) {
  if (project.discovered != before.discovered) {
    return fail_field("discovered", "only the server sets it, for an account that Slurm has",
                      "leave it out");
  }
  if (project.slurm_account == before.slurm_account) return {};
  if (before.discovered) {
    return fail_field("slurmAccount",
                      formatted("project {} stands for an account that Slurm has", before.name),
                      "create another project for that account");
  }
  if (!project.slurm_account) return {};
  const std::string& account = *project.slurm_account;
  if (!account.empty() && account.size() <= limits::name_length && printable(account) == account &&
      account.find_first_of(" ,|'\"") == std::string::npos) {
    return {};
  }
  return fail_field("slurmAccount", quote(account) + " cannot be an account's name",
                    "give one of those that `sacctmgr list account` shows");
}

/// A pool that has left the configuration may stay listed, as it may keep its quota.
Result<> settle_policy(Project& project, const Project& before, const Config& config) {
  if (project.policy && to_value(*project.policy).items.empty()) project.policy.reset();
  if (!project.policy) return {};
  TRY(check_policy(*project.policy));
  if (before.policy && before.policy->pools == project.policy->pools) return {};
  return check_policy_pools(*project.policy, names_in(config.pools));
}

Result<Project> patched_project(const Project& before, const Value& patch,
                                const Organization& organization, const Config& config) {
  Project project = TRY(patched(before, patch));
  TRY(settle_unit(project, before, config));
  TRY(settle_roles(project));
  TRY(check_account(project, before));
  if (project.idle_gpus) TRY(check_idle_gpu_rule(*project.idle_gpus));
  TRY(settle_policy(project, before, config));
  if (before.name.empty() || project.namespace_ != before.namespace_) {
    TRY(check_namespace(project, organization, config));
  }
  if (project.department && organization.department(*project.department) == nullptr) {
    const Error error =
        no_such("department", *project.department, names_in(organization.departments)).value();
    return fail_field("department", error.message, error.hint);
  }
  return project;
}

Result<Department> patched_department(const Department& before, const Value& patch,
                                      const Config& config) {
  Department department = TRY(patched(before, patch));
  TRY(settle_unit(department, before, config));
  TRY(settle_roles(department));
  return department;
}

}  // namespace

bool can_be_users_name(const std::string& name) {
  return !name.empty() && name.size() <= limits::name_length && printable(name) == name &&
         name.find_first_of(" ,/:") == std::string::npos;
}

Failure no_such(std::string_view noun, std::string_view name,
                const std::vector<std::string>& known) {
  const auto close = nearest(name, known);
  return fail(ErrorCode::NotFound, formatted("there is no {} {}", noun, quote(name)),
              close ? formatted("did you mean {}?", *close)
                    : formatted("`drover {0} list` shows the {0}s", noun));
}

Result<> create_project(Organization& organization, const Value& patch, const Config& config) {
  return insert_named(organization.projects, "project",
                      TRY(patched_project({}, patch, organization, config)));
}

Result<> update_project(Organization& organization, const std::string& name, const Value& patch,
                        const Config& config) {
  Project* project = TRY(find_named(organization.projects, "project", name));
  *project = TRY(patched_project(*project, patch, organization, config));
  return {};
}

Result<> delete_project(Organization& organization, const std::string& name) {
  TRY(find_named(organization.projects, "project", name));
  if (name == default_name) {
    return fail(ErrorCode::Conflict, "the default project cannot be deleted",
                "to keep work out of it, give it quotas and limits of 0");
  }
  std::erase_if(organization.projects, [&](const Project& each) { return each.name == name; });
  return {};
}

Result<> add_member(Organization& organization, const std::string& project, const std::string& user,
                    std::optional<ProjectRole> role) {
  Project* found = TRY(find_named(organization.projects, "project", project));
  const ProjectRole present = listed_role(*found, user).value_or(ProjectRole::member);
  return give_role(*found, user, role.value_or(std::max(present, ProjectRole::member)));
}

Result<> remove_member(Organization& organization, const std::string& project,
                       const std::string& user) {
  Project* found = TRY(find_named(organization.projects, "project", project));
  return take_role(*found, "project", user, found->members);
}

Result<> create_department(Organization& organization, const Value& patch, const Config& config) {
  return insert_named(organization.departments, "department",
                      TRY(patched_department({}, patch, config)));
}

Result<> update_department(Organization& organization, const std::string& name, const Value& patch,
                           const Config& config) {
  Department* department = TRY(find_named(organization.departments, "department", name));
  *department = TRY(patched_department(*department, patch, config));
  return {};
}

Result<> delete_department(Organization& organization, const std::string& name) {
  TRY(find_named(organization.departments, "department", name));
  std::vector<std::string> projects;
  for (const Project& project : organization.projects) {
    if (project.department == name) projects.push_back(project.name);
  }
  if (!projects.empty()) {
    return fail(ErrorCode::Conflict,
                formatted("department {} still has projects: {}", name, join(projects, ", ")),
                formatted("delete or move each, as in `drover project update {} --department none`",
                          projects[0]));
  }
  std::erase_if(organization.departments,
                [&](const Department& each) { return each.name == name; });
  return {};
}

Result<> add_to_department(Organization& organization, const std::string& department,
                           const std::string& user, std::optional<ProjectRole> role) {
  Department* found = TRY(find_named(organization.departments, "department", department));
  if (!role || role == ProjectRole::member) {
    return fail_field("role", "a department has administrators and viewers",
                      "choose one of the two, or add a member to one of its projects");
  }
  return give_role(*found, user, *role);
}

Result<> remove_from_department(Organization& organization, const std::string& department,
                                const std::string& user) {
  Department* found = TRY(find_named(organization.departments, "department", department));
  return take_role(*found, "department", user, found->administrators);
}

Result<> update_type(Organization& organization, WorkloadType type, const Value& patch) {
  const TypeDefaults changed =
      TRY(patched(organization.defaults_of(type), patch, Organization{}.defaults_of(type)));
  if (changed.type != type) return fail_field("type", "it cannot change", "leave it out");
  organization.types.at(static_cast<std::size_t>(type)) = changed;
  return {};
}

Result<> drain_node(Organization& organization, Drain drain) {
  if (drain.reason.size() > longest_reason || printable(drain.reason) != drain.reason) {
    return fail_field("reason", "it is too long, or not printable text",
                      formatted("give one line of at most {} bytes", longest_reason));
  }
  const auto found = std::ranges::find(organization.drains, drain.node, &Drain::node);
  if (found == organization.drains.end()) {
    organization.drains.push_back(std::move(drain));
  } else if (!drain.reason.empty()) {
    found->reason = std::move(drain.reason);
  }
  return {};
}

void undrain_node(Organization& organization, const std::string& node) {
  std::erase_if(organization.drains, [&](const Drain& drain) { return drain.node == node; });
}

}  // namespace drover
