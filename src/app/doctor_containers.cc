#include "app/doctor_containers.h"

#include <algorithm>

#include "base/mapping.h"
#include "base/text.h"
#include "engines/local/container_runtimes.h"
#include "os/file.h"

namespace drover::app {
namespace {

using engines::local::find_installed;
using Findings = std::vector<Finding>;

void warn(Findings& findings, std::string message, std::string hint) {
  findings.push_back({"containers", Level::warning, std::move(message), std::move(hint)});
}

bool has_file_with(std::string_view directories, std::string_view text) {
  for (const std::string_view directory : split(directories, ' ')) {
    const auto names = os::list_directory(std::string(directory));
    for (const std::string& name : names.value_or(std::vector<std::string>{})) {
      const std::string file = os::read_file(formatted("{}/{}", directory, name)).value_or("");
      if (file.find(text) != std::string::npos) return true;
    }
  }
  return false;
}

void examine_podman(bool has_gpus, Findings& findings) {
  if (trim(os::read_file("/proc/sys/user/max_user_namespaces").value_or("")) == "0") {
    warn(findings, "user namespaces are off, so podman works only for root",
         "raise the sysctl user.max_user_namespaces");
  }
  if (!find_installed("newuidmap")) {
    warn(findings, "newuidmap is missing, which podman needs for accounts in /etc/subuid",
         "install it: on Debian and Ubuntu, `apt install uidmap`");
  }
  if (!find_installed("crun")) {
    warn(findings, "without crun, a container loses its owner's supplementary groups",
         "install crun if files are shared by group");
  }
  if (has_gpus && !has_file_with("/etc/cdi /var/run/cdi", "nvidia.com/gpu") &&
      !has_file_with("/etc/containers/oci/hooks.d /usr/share/containers/oci/hooks.d",
                     "nvidia-container")) {
    warn(findings, "podman cannot pass GPUs into a container, since no CDI file declares them",
         "install the NVIDIA Container Toolkit, and run `nvidia-ctk cdi generate "
         "--output=/etc/cdi/nvidia.yaml`");
  }
}

std::optional<std::string> path_of(std::string_view runtime) {
  if (auto path = find_installed(runtime)) return path;
  return runtime == "apptainer" ? find_installed("singularity") : std::nullopt;
}

}  // namespace

Findings examine_containers(const std::vector<PoolConfig>& pools, bool has_gpus) {
  std::vector<std::string> installed;
  std::vector<std::string> paths;
  for (const char* runtime : {"podman", "docker", "apptainer"}) {
    if (const auto path = path_of(runtime)) {
      installed.emplace_back(runtime);
      paths.push_back(*path);
    }
  }
  Findings findings{{"containers", Level::ok,
                     paths.empty() ? "no runtime, so images are refused" : join(paths, ", "),
                     paths.empty() ? "to run them, install podman" : ""}};
  std::vector<std::string> used;
  for (const PoolConfig& pool : pools) {
    if (!pool.container_runtime) {
      if (!installed.empty()) used.push_back(installed[0]);
      continue;
    }
    const std::string runtime(name_of(*pool.container_runtime));
    if (path_of(runtime)) {
      used.push_back(runtime);
    } else {
      findings.push_back({"containers", Level::error,
                          formatted("pool {} names {}, which is not installed", pool.name, runtime),
                          "install it, or remove the pool's containerRuntime"});
    }
  }
  if (std::ranges::count(used, "podman") > 0) examine_podman(has_gpus, findings);
  if (std::ranges::count(used, "docker") > 0 && has_gpus &&
      !find_installed("nvidia-container-runtime-hook")) {
    warn(findings, "Docker cannot pass GPUs into a container",
         "install the NVIDIA Container Toolkit, and restart Docker");
  }
  return findings;
}

}  // namespace drover::app
