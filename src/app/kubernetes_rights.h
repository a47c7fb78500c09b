#pragma once

// The rights that deploy/kubernetes/rights grants, and whether a cluster's credentials have them.

#include <string>
#include <vector>

#include "kube/client.h"

namespace drover::app {

enum class Rights : std::uint8_t { to_watch, to_make_namespaces, in_a_project };

/// Each as "list pods". `name_space` is empty for the whole cluster.
Result<std::vector<std::string>> missing_rights(const kube::Client& client, Rights wanted,
                                                const std::string& name_space = {});

}  // namespace drover::app
