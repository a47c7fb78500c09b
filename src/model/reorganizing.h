#pragma once

// The changes that administrators make to the organization. One that is refused changes nothing.
//
// A `patch` is a JSON merge patch: null brings back the default. Projects and departments stay
// sorted by name.

#include "model/organization.h"

namespace drover {

Result<> create_project(Organization& organization, const Value& patch, const Config& config);
Result<> update_project(Organization& organization, const std::string& name, const Value& patch,
                        const Config& config);
Result<> delete_project(Organization& organization, const std::string& name);

/// With no `role` they become a member, unless they are that or more already.
Result<> add_member(Organization& organization, const std::string& project, const std::string& user,
                    std::optional<ProjectRole> role = {});
Result<> remove_member(Organization& organization, const std::string& project,
                       const std::string& user);

Result<> create_department(Organization& organization, const Value& patch, const Config& config);
Result<> update_department(Organization& organization, const std::string& name, const Value& patch,
                           const Config& config);
Result<> delete_department(Organization& organization, const std::string& name);

Result<> add_to_department(Organization& organization, const std::string& department,
                           const std::string& user, std::optional<ProjectRole> role);
Result<> remove_from_department(Organization& organization, const std::string& department,
                                const std::string& user);

Result<> update_type(Organization& organization, WorkloadType type, const Value& patch);

/// Draining a drained node changes only the reason, if one is given.
Result<> drain_node(Organization& organization, Drain drain);
void undrain_node(Organization& organization, const std::string& node);

bool can_be_users_name(const std::string& name);

/// NotFound, with the closest of the `known` names.
Failure no_such(std::string_view noun, std::string_view name,
                const std::vector<std::string>& known);

template <class Entry>
std::vector<std::string> names_in(const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  return names;
}

}  // namespace drover
