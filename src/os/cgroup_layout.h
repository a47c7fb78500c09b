#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace drover::os {

/// The directories of this process's cgroups. A machine may have both versions at once.
struct OwnCgroups {
  std::map<std::string, std::string> v1;  ///< By controller.
  std::string v2;                         ///< Empty if it is not mounted.
};
OwnCgroups find_own_cgroups();
OwnCgroups parse_own_cgroups(std::string_view cgroup_file, std::string_view mountinfo_file);

bool is_cgroup_v2(const std::string& directory);

/// For each purpose, the cgroup beneath which pods' cgroups are made, or why there is none.
struct CgroupParents {
  Result<std::string> members;  ///< To know a pod's processes.
  Result<std::string> memory;
  Result<std::string> cpu;
  Result<std::string> devices;
  std::string accounting;  ///< Under v1, to count CPU time; empty if there is none.
};

/// Finds the parents among this process's own cgroups.
///
/// Under v2 a cgroup with processes cannot hand controllers down. With `prepare`, a process that is
/// alone in its cgroup moves to a child of it and switches them on, so call it before any fork.
/// Without, nothing changes, and the answer is what `prepare` would give.
CgroupParents find_cgroup_parents(bool prepare);

}  // namespace drover::os
