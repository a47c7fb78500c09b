// What an MPI launcher finds in its pod.

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/text.h"
#include "os/file.h"
#include "runner/kubernetes/mpi.h"
#include "runner/tool.h"

namespace drover::runner::kubernetes {
namespace {

/// A line for each pod that has ranks.
std::string list_hosts(const contract::RolePlan& plan,
                       const std::function<std::string(const std::string&, int)>& line_of) {
  std::string text;
  for (std::size_t rank = 0; rank < plan.slots.size(); ++rank) {
    if (plan.slots[rank] <= 0) continue;
    const bool has_name = plan.hosts.size() > 1 && rank < plan.hosts.size();
    text += line_of(has_name ? plan.hosts[rank] : "localhost", plan.slots[rank]) + '\n';
  }
  return text;
}

Result<> write_host_files(const contract::RolePlan& plan, const std::string& directory) {
  const std::string for_open_mpi = list_hosts(plan, [](const std::string& host, int slots) {
    return formatted("{} slots={}", host, slots);
  });
  const std::string for_hydra = list_hosts(
      plan, [](const std::string& host, int slots) { return formatted("{}:{}", host, slots); });
  TRY(os::replace_file(directory + "/hostfile", for_open_mpi, 0644));
  TRY(os::replace_file(directory + "/hydra-hostfile", for_hydra, 0644));

  // Commands that were written for Kubeflow name these.
  const std::string script = list_hosts(plan, [](const std::string& host, int slots) {
    return formatted("echo {}:{}", host, slots);
  });
  const bool has_hydra = find_tool({}, "hydra_pmi_proxy") && !find_tool({}, "ompi_info");
  (void)os::make_directory("/etc/mpi", 0755);
  (void)os::replace_file("/etc/mpi/hostfile", has_hydra ? for_hydra : for_open_mpi, 0644);
  (void)os::replace_file("/etc/mpi/discover_hosts.sh", "#!/bin/sh\n" + script, 0755);
  return {};
}

void set_mpi_variables(const contract::RolePlan& plan, const std::string& directory,
                       std::vector<std::string>& environment) {
  const std::string agent = mpi_agent_path();
  const std::string hostfile = directory + "/hostfile";
  const std::string hydra_hostfile = directory + "/hydra-hostfile";
  const std::string slots = std::to_string(std::ranges::max(plan.slots));
  const std::vector<std::pair<std::string_view, std::string_view>> defaults{
      {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
      {"OMPI_MCA_orte_default_hostfile", hostfile},
      {"OMPI_MCA_orte_keep_fqdn_hostnames", "true"},
      {"OMPI_MCA_orte_set_default_slots", slots},
      {"OMPI_MCA_plm_rsh_agent", agent},
      // A pod sees all of its node's cores, so every pod's first rank would take the same one.
      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
      {"PRTE_MCA_prte_default_hostfile", hostfile},
      {"PRTE_MCA_prte_keep_fqdn_hostnames", "true"},
      {"PRTE_MCA_plm_ssh_agent", agent},
      {"I_MPI_HYDRA_HOST_FILE", hydra_hostfile},
      {"I_MPI_HYDRA_BOOTSTRAP", "ssh"},
      {"I_MPI_HYDRA_BOOTSTRAP_EXEC", agent},
      {"I_MPI_PERHOST", slots},
      {"HYDRA_HOST_FILE", hydra_hostfile},
      {"HYDRA_LAUNCHER", "ssh"},
      {"HYDRA_LAUNCHER_EXEC", agent}};
  for (const auto& [name, value] : defaults) {
    if (!value_in(environment, name)) set_variable(environment, name, value);
  }
  // Horovod and DeepSpeed call ssh by name.
  set_variable(
      environment, "PATH",
      formatted("{}:{}", os::parent_of(agent), value_in(environment, "PATH").value_or("")));
}

}  // namespace

std::string mpi_agent_path() {
  return private_path("mpi/bin/ssh");
}

Result<> prepare_for_mpi(const contract::RolePlan& plan, protocol::Launch& launch) {
  const std::string directory = private_path("mpi");
  TRY(os::remove_tree(directory));
  TRY(os::make_directory(directory, 0755));
  TRY(os::make_directory(os::parent_of(mpi_agent_path()), 0755));
  if (::symlink(std::string(contract::runner_path).c_str(), mpi_agent_path().c_str()) != 0) {
    return fail_errno("cannot create " + mpi_agent_path());
  }
  TRY(write_host_files(plan, directory));
  set_mpi_variables(plan, directory, launch.environment);
  if (!plan.needs_mpirun || launch.arguments.empty()) return {};

  auto launcher = find_tool(launch, "mpirun");
  if (!launcher) launcher = find_tool(launch, "mpiexec");
  if (!launcher) {
    return fail(ErrorCode::NotFound, "the image has neither mpirun nor mpiexec on its PATH",
                "use an image that has MPI, or name its launcher in the command");
  }
  const int ranks = std::accumulate(plan.slots.begin(), plan.slots.end(), 0);
  launch.arguments.insert(launch.arguments.begin(), {*launcher, "-n", std::to_string(ranks)});
  return {};
}

}  // namespace drover::runner::kubernetes
