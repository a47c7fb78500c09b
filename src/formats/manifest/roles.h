#pragma once

// Puts pods into the spec, with what they share said once.

#include "formats/manifest/pod.h"

namespace drover::formats::manifest {

struct Role {
  Value name;
  Number replicas;
  Pod pod;
};

/// For a workload whose runs are one pod each.
Result<> write_pod(Reading& reading, Pod pod);

/// For a gang. Roles that are alike become a number of nodes, unless their names matter.
Result<> write_roles(Reading& reading, std::vector<Role> roles, bool names_matter);

}  // namespace drover::formats::manifest
