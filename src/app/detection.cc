#include "app/detection.h"

#include "telemetry/nvml.h"

namespace drover::app {

Detection detect(os::CgroupParents cgroups) {
  Detection found{engines::local::detect_machine(std::move(cgroups))};
  const auto nvml = telemetry::Nvml::load();
  found.has_gpu_driver = nvml || nvml.error().code != ErrorCode::NotFound;
  if (!nvml) {
    if (found.has_gpu_driver) found.gpu_problems.push_back(nvml.error());
    return found;
  }
  found.machine.gpus = (*nvml)->gpus();
  found.machine.is_gpu_in_use = [library = *nvml](int index) { return library->is_in_use(index); };
  for (const std::string& problem : (*nvml)->problems()) {
    found.gpu_problems.push_back({.message = problem, .hint = "see what nvidia-smi says of it"});
  }
  return found;
}

}  // namespace drover::app
