#pragma once

#include "app/finding.h"
#include "kube/client.h"
#include "model/config.h"

namespace drover::app {

/// Tries a pool's podTemplate in a dry run in that namespace. With none, it checks only the names
/// of its fields.
Finding examine_pod_template(const kube::Client& client, const PoolConfig& pool,
                             const std::string& name_space);

}  // namespace drover::app
