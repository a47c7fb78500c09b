#include "engines/local/launch.h"

#include <algorithm>
#include <numeric>

#include "engines/local/checkpoints.h"
#include "engines/local/secret_directories.h"
#include "engines/pod_run.h"
#include "engines/pod_setup.h"
#include "engines/role_views.h"
#include "model/pod_features.h"

namespace drover::engines::local {
namespace {

protocol::Limits limits_for(const ResourceRequest& asked, const Placement& placement,
                            const Machine& machine, bool filters_gpus) {
  const os::CgroupParents& parents = machine.cgroups;
  protocol::Limits limits{.members_parent = parents.members.value_or(""),
                          .memory_parent = parents.memory.value_or(""),
                          .cpu_parent = parents.cpu.value_or(""),
                          .devices_parent = parents.devices.value_or(""),
                          .accounting_parent = parents.accounting};
  if (!asked.exclusive) limits.cpus = asked.most_cpus();
  limits.memory = asked.most_memory();
  for (const Gpu& gpu : machine.gpus) {
    if (filters_gpus && std::ranges::count(placement.gpus, gpu.index) == 0) {
      limits.denied_gpus.push_back(*gpu.device_minor);
    }
  }
  return limits;
}

std::vector<Gpu> gpus_of(const Placement& placement, const std::vector<Node>& nodes) {
  std::vector<Gpu> gpus;
  const auto node = std::ranges::find(nodes, placement.pool, &Node::pool);
  if (node == nodes.end()) return gpus;
  for (const int index : placement.gpus) {
    const auto gpu = std::ranges::find(node->gpus, index, &Gpu::index);
    if (gpu != node->gpus.end()) gpus.push_back(*gpu);
  }
  return gpus;
}

Bytes smallest_card(const Placement& placement, const std::vector<Node>& nodes) {
  const std::vector<Gpu> gpus = gpus_of(placement, nodes);
  return gpus.empty() ? Bytes{} : std::ranges::min_element(gpus, {}, &Gpu::memory)->memory;
}

void name_gpus(const Placement& placement, const std::vector<Node>& nodes,
               protocol::Sampling& sampling) {
  const std::vector<Gpu> gpus = gpus_of(placement, nodes);
  sampling.gpu_count = static_cast<int>(gpus.size());
  sampling.gpu_indexes.reserve(gpus.size());
  sampling.gpu_uuids.reserve(gpus.size());
  for (const Gpu& gpu : gpus) {
    sampling.gpu_indexes.push_back(gpu.index);
    sampling.gpu_uuids.push_back(gpu.uuid);
  }
  const std::optional<GpuPart> part = part_of_card(placement, smallest_card(placement, nodes));
  if (!part) return;
  sampling.gpu_share = part->share;
  if (part->memory > Bytes{}) sampling.gpu_memory = part->memory;
}

SetupPlace setup_place(const PodRequest& request, const Placement& placement, const Site& site) {
  const std::string& shared_dir = request.handover.shared_dir;
  return {.private_dir = new_private_dir(),
          .runner_path = site.runner_path,
          .own_dir = own_dir_of(request, site.home),
          .is_own_dir_shared = !shared_dir.empty(),
          .gpus = gpus_of(placement, site.nodes)};
}

void set_environment(const AttemptView& attempt, std::size_t rank, const Site& site,
                     protocol::Launch& launch) {
  const PodRequest& request = attempt.request;
  const Placement& placement = request.pods[rank];
  PodView view{
      .rank = rank, .gpus = placement.gpus, .card_memory = smallest_card(placement, site.nodes)};
  if (!request.spec->secret_files.empty()) {
    view.secrets_dir = launch.secrets_path = secret_directory(site.home, launch.key);
  }
  if (site.machine.filters_gpus()) std::iota(view.gpus.begin(), view.gpus.end(), 0);
  Environment env = pod_environment(attempt, view);
  if (request.pods.size() > 1) {
    // Open MPI leaves loopback out when it takes the pods for different machines.
    env.try_emplace("OMPI_MCA_oob_tcp_if_include", "lo");
    env.try_emplace("OMPI_MCA_btl_tcp_if_include", "lo");
  }
  // Pods have no cores of their own, so it would bind the first rank of each to the same one.
  if (!attempt.job_dir.empty()) env.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
  add_expansion(attempt, rank, std::to_string(request.attempt), env, launch);
  // All pods share this machine's network.
  if (launch.expands) env[std::string(protocol::address_variable)] = "127.0.0.1";
  if (needs_setup(*request.spec)) {
    add_setup(attempt, rank, setup_place(request, placement, site), env, launch);
  }
  give_environment(std::move(env), launch);
}

protocol::Launch launch_for(const AttemptView& attempt, std::size_t rank, const Plan* plan,
                            const Site& site) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  const auto expand = [&](std::string_view pattern, std::size_t pod) {
    return expand_file_pattern(pattern, slurm_job_of(attempt, pod));
  };
  protocol::Launch launch =
      launch_of_pod(attempt, rank,
                    formatted("{}/{}", site.home.scripts(), key_of_pod(request.key, rank)), expand);
  launch.log_path = site.home.log_of(request.uuid, request.position, request.attempt, rank);
  launch.limits = limits_for(attempt.members[rank].resources, request.pods[rank], site.machine,
                             site.machine.filters_gpus());
  name_gpus(request.pods[rank], site.nodes, launch.sampling);
  if (!request.handover.shared_dir.empty()) {
    // Its directory is there already, and only its owner's rights may touch it.
    launch.make_work_dir = false;
    launch.log_copy.clear();
  }
  if (runs_as_slurm_job(spec)) {
    launch.pid_variable = "SLURM_TASK_PID";
    launch.door_path =
        formatted("{}/{}.sock", attempt.job_dir,
                  spec.distributed ? attempt.endpoints[rank].host : request.pods[0].node);
  }
  if (plan != nullptr && plan->names_hosts) {
    launch.host_name = plan->endpoints[rank].host;
    launch.hosts_file = hosts_file(site.home, request.key);
  }
  add_run(attempt, rank,
          {.own_dir = own_dir_of(request, site.home),
           .runner_makes_own_dir = request.handover.shared_dir.empty(),
           .meeting = request.key},
          launch);
  set_environment(attempt, rank, site, launch);
  return launch;
}

}  // namespace

std::vector<protocol::Launch> launches_for(const PodRequest& request, std::vector<Member> members,
                                           const os::Account& owner, const Plan* plan,
                                           const Site& site) {
  AttemptView attempt{.request = request,
                      .owner = owner,
                      .members = std::move(members),
                      .work_dir = work_dir_of(request, site.home),
                      .checkpoint_file = checkpoint_file(site.home, request.uid, request.key)};
  if (plan != nullptr) {
    attempt.endpoints = plan->endpoints;
    attempt.home = site.home.root();
    attempt.commands_dir = site.home.commands();
    attempt.job_dir = site.home.attempt_of(request.key);
  }
  const RoleViews roles(attempt);
  std::vector<protocol::Launch> launches;
  launches.reserve(request.pods.size());
  for (std::size_t rank = 0; rank < request.pods.size(); ++rank) {
    launches.push_back(launch_for(roles.of_pod(rank), rank, plan, site));
  }
  return launches;
}

}  // namespace drover::engines::local
