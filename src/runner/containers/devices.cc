#include "runner/containers/devices.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

using Names = std::vector<std::string>;

std::string_view fact_in(std::string_view facts, std::string_view label) {
  for (const std::string_view line : split(facts, '\n')) {
    if (line.starts_with(label)) return trim(line.substr(label.size()));
  }
  return {};
}

/// In the order of their addresses, which is nvidia-smi's.
std::vector<protocol::GrantedGpu> gpus_of_driver() {
  const std::string directory = "/proc/driver/nvidia/gpus";
  Names addresses = os::list_directory(directory).value_or(Names{});
  std::ranges::sort(addresses);
  std::vector<protocol::GrantedGpu> gpus(addresses.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const std::string facts =
        os::read_file(formatted("{}/{}/information", directory, addresses[i])).value_or("");
    const std::string_view uuid = fact_in(facts, "GPU UUID:");
    gpus[i].index = static_cast<int>(i);
    if (uuid.find('?') == std::string_view::npos) gpus[i].uuid = uuid;
    if (const auto minor = parse_integer(fact_in(facts, "Device Minor:"))) {
      gpus[i].device_minor = static_cast<int>(*minor);
    }
  }
  return gpus;
}

}  // namespace

/// CUDA_VISIBLE_DEVICES comes last, since it counts from 0 where Slurm hides the other devices.
std::string slurms_gpu_list(const std::vector<std::string>& environment) {
  for (const char* name : {"SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "CUDA_VISIBLE_DEVICES"}) {
    std::string list = value_in(environment, name).value_or("");
    if (!list.empty()) return list;
  }
  return {};
}

std::vector<protocol::GrantedGpu> granted_gpus(const protocol::Launch& launch) {
  const protocol::Containers& containers = launch.setup->containers;
  if (containers.gpus_from_slurm == 0) return containers.gpus;
  const std::vector<protocol::GrantedGpu> known = gpus_of_driver();
  const std::string list = slurms_gpu_list(launch.environment);
  std::vector<protocol::GrantedGpu> gpus;
  for (const std::string_view name : split(list, ',')) {
    const auto number = parse_integer(name);
    if (!number && !name.starts_with("GPU-") && !name.starts_with("MIG-")) continue;
    protocol::GrantedGpu gpu{.index = static_cast<int>(number.value_or(std::ssize(gpus))),
                             .uuid = std::string(number ? "" : name),
                             .is_placeholder = known.empty()};
    if (number && *number >= 0 && *number < std::ssize(known)) {
      gpu = known[static_cast<std::size_t>(*number)];
    }
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::vector<std::string> renumbered_gpu_variables(const std::vector<protocol::GrantedGpu>& gpus) {
  Names numbers;
  numbers.reserve(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) numbers.push_back(std::to_string(i));
  return {"CUDA_VISIBLE_DEVICES=" + join(numbers, ",")};
}

std::vector<std::string> infiniband_devices() {
  Names paths = os::list_directory("/dev/infiniband").value_or(Names{});
  for (std::string& path : paths) path.insert(0, "/dev/infiniband/");
  std::erase_if(paths, [](const std::string& path) {
    return ::access(path.c_str(), R_OK | W_OK) != 0 || os::exists(path + "/.");
  });
  std::ranges::sort(paths);
  return paths;
}

Bytes shared_memory_size(const protocol::Launch& launch) {
  if (const auto asked = launch.setup->containers.shm_size) return *asked;
  if (launch.limits.memory) return *launch.limits.memory;
  struct sysinfo facts{};
  ::sysinfo(&facts);
  return {static_cast<std::int64_t>(facts.totalram / 2 * facts.mem_unit)};
}

}  // namespace drover::runner::containers
