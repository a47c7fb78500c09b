#pragma once

// The pods of one attempt, which start and end together: what each runs and holds.

#include "model/node.h"
#include "model/spec.h"

namespace drover {

/// The spec's roles with their commands and resources filled in; one with no name if it has none.
std::vector<PodRole> roles_of(const WorkloadSpec& spec);

/// The spec with all that this role gives in place of the workload's own. Its `distributed` stays.
WorkloadSpec as_seen_by(WorkloadSpec spec, std::string_view role);

/// Refuses, by its field, what makes no sense in `distributed`.
Result<> check_distribution(const WorkloadSpec& spec);

/// An attempt is over when all pods that `work` have ended. One that `serves` runs its command
/// until then. One that `idles` has none, and holds room for what a launcher starts there.
enum class Duty : std::uint8_t { works, serves, idles };

struct Member {
  std::string role;
  int index = 0;  ///< Within its role.
  Command command;
  ResourceRequest resources;
  Duty duty = Duty::works;
  int processes = 1;  ///< That a launcher should start there.
};

/// By rank.
std::vector<Member> members_of(const WorkloadSpec& spec);

/// What the queue needs to know of a role.
struct PodGroup {
  std::string role;
  std::int64_t count = 1;
  Resources each;
};
DROVER_RECORD(PodGroup, (), role, count, each)

std::vector<PodGroup> groups_of(const WorkloadSpec& spec);
Resources total_of(const std::vector<PodGroup>& groups);
Resources total_of(const std::vector<Placement>& pods);

/// Except on Kubernetes, pods that are not alike get one piece of room on one node, which is then
/// divided; and so do those that want a node to themselves.
bool are_placed_together(const std::vector<PodGroup>& groups, bool exclusive);

/// Gives each pod what it asked for, and an even part of what is left.
std::vector<Placement> divide(const Placement& room, const std::vector<PodGroup>& groups);

}  // namespace drover
