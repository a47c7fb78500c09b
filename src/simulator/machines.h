#pragma once

// The cluster that a trace is replayed on.

#include "model/node.h"
#include "simulator/report.h"
#include "simulator/setup.h"

namespace drover::simulator {

Resource counted_resource(const Trace& trace);

inline Milli amount_in(const Resources& resources, Resource resource) {
  return resource == Resource::gpus ? resources.gpus : resources.cpus;
}

/// Each pool of the configuration, with what it leaves open taken from the trace.
Result<std::vector<PoolSize>> size_pools(const Trace& trace, const Setup& setup);

std::vector<Node> nodes_of(const std::vector<PoolSize>& pools, const Config& config);

/// The setup's organization, with each tenant's nodes as its project's quota.
Organization with_tenants(const Setup& setup, const PoolSize& pool, Resource resource);

}  // namespace drover::simulator
