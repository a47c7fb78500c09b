#pragma once

// Who may use a route, and what a caller may see.

#include "api/route.h"

namespace drover::api {

/// For a caller who has been identified: works out their rights, finds the workload that the path
/// names, and refuses unless they have the route's permission.
Result<> authorize(Call& call, const Route& route);

/// One sentence, for the API's description.
std::string_view describe(Permission permission);

/// The caller's own rows, and all of the projects in which they have at least that role.
store::Scope scope_of(const Call& call, ProjectRole least = ProjectRole::viewer);

/// The names of the projects that the caller may know of.
std::vector<std::string> known_projects(const Call& call);

/// NotFound, with no hint at any project that the caller may not know of.
Failure no_such_project(const Call& call, const std::string& name);

/// Leaves only the names that the caller may know. Gives whether any of their work could use it.
bool show_to_caller(const Call& call, QueueConfig& queue);

/// The pools and counts, without the workloads that the caller may not see.
control::Overview visible_overview(const Call& call);

/// Takes the workload that is `ahead` out of a pending message, if the caller may not see it.
Result<> conceal_if_hidden(const Call& call, std::string& message,
                           std::optional<std::int64_t> ahead);

}  // namespace drover::api
