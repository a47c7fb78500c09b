#include "engines/local/machine.h"

#include <algorithm>

#include "os/file.h"
#include "os/machine.h"

namespace drover::engines::local {
namespace {

Enforcement enforcement_by(const Result<std::string>& parent) {
  if (parent) return {true, os::is_cgroup_v2(*parent) ? "cgroups v2" : "cgroups v1"};
  const Error& why = parent.error();
  return {false, why.hint.empty() ? why.message : formatted("{}; {}", why.message, why.hint)};
}

bool has_device_file(const Gpu& gpu) {
  return gpu.device_minor && os::exists(formatted("/dev/nvidia{}", *gpu.device_minor));
}

}  // namespace

bool Machine::filters_gpus() const {
  return cgroups.devices && !gpus.empty() && std::ranges::all_of(gpus, has_device_file);
}

Enforcements Machine::enforcements() const {
  Enforcements all{enforcement_by(cgroups.cpu), enforcement_by(cgroups.memory),
                   enforcement_by(cgroups.devices)};
  if (all.gpus.enforced && !filters_gpus()) {
    all.gpus = {false, gpus.empty() ? "no GPU was detected" : "there are no /dev/nvidiaN files"};
  }
  return all;
}

std::vector<Node> Machine::divide(const std::vector<PoolConfig>& pools,
                                  const std::set<int>& foreign) const {
  std::vector<Node> nodes;
  std::size_t dealt = 0;
  int next_placeholder = gpus.empty() ? 0 : gpus.back().index + 1;
  for (const PoolConfig& pool : pools) {
    Node node{.pool = pool.name,
              .name = name,
              .cpus = pool.cpus.value_or(cpus),
              .memory = pool.memory.value_or(memory),
              .most_pods = std::max<std::int64_t>(1, most_pods / std::ssize(pools)),
              .limits = enforcements()};
    const std::size_t wanted =
        pool.gpus ? static_cast<std::size_t>(*pool.gpus) : gpus.size() - dealt;
    while (node.gpus.size() < wanted) {
      Gpu gpu = dealt < gpus.size() ? gpus[dealt++]
                                    : Gpu{.index = next_placeholder++, .placeholder = true};
      if (!pool.gpu_model.empty()) gpu.model = pool.gpu_model;
      if (pool.gpu_memory) gpu.memory = *pool.gpu_memory;
      gpu.foreign_process = foreign.contains(gpu.index);
      node.gpus.push_back(std::move(gpu));
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

Machine detect_machine(os::CgroupParents cgroups) {
  const std::string host = os::host_name();
  return {.name = host.substr(0, host.find('.')),
          .cpus = os::usable_cpus(),
          .memory = os::usable_memory(),
          .cgroups = std::move(cgroups)};
}

}  // namespace drover::engines::local
