#include "engines/local/container_runtimes.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/format.h"
#include "base/text.h"

namespace drover::engines::local {

std::optional<std::string> find_installed(std::string_view program) {
  const std::string directories = formatted("{}:{}", variable("PATH"), system_path);
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = formatted("{}/{}", directory, program);
    if (directory.starts_with('/') && ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

bool has_container_runtime() {
  return find_installed("podman") || find_installed("docker") || find_installed("apptainer") ||
         find_installed("singularity");
}

}  // namespace drover::engines::local
