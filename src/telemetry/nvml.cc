#include "telemetry/nvml.h"

#include <dlfcn.h>

#include <array>

namespace drover::telemetry {
namespace {

// From nvml.h, which a machine without the CUDA toolkit lacks.
constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int function_not_found = 13;
constexpr unsigned text_size = 96;
struct MemoryInfo {
  unsigned long long total = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

}  // namespace

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  void* address = ::dlsym(library_, function);
  if (address == nullptr) return function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
}

Result<> Nvml::check(int status) const {
  if (status == success) return {};
  const auto words = reinterpret_cast<const char* (*)(int)>(::dlsym(library_, "nvmlErrorString"));
  return fail(ErrorCode::Unavailable,
              formatted("NVML: {}", words == nullptr ? std::to_string(status) : words(status)),
              "check that nvidia-smi works; a new driver may need a reboot");
}

Result<std::shared_ptr<Nvml>> Nvml::load() {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return fail(ErrorCode::NotFound, "there is no NVIDIA driver (libnvidia-ml.so.1)",
                "install the driver if this machine has GPUs");
  }
  std::shared_ptr<Nvml> nvml(new Nvml(library));
  TRY(nvml->check(nvml->call("nvmlInit_v2")));
  unsigned count = 0;
  TRY(nvml->check(nvml->call("nvmlDeviceGetCount_v2", &count)));
  for (unsigned index = 0; index < count; ++index) {
    if (const Result<> added = nvml->add_gpu(index); !added) {
      nvml->problems_.push_back(formatted("GPU {} is left out: {}", index, added.error().message));
    }
  }
  return nvml;
}

Result<> Nvml::add_gpu(unsigned index) {
  void* device = nullptr;
  TRY(check(call("nvmlDeviceGetHandleByIndex_v2", index, &device)));
  std::array<char, text_size> model{};
  std::array<char, text_size> uuid{};
  TRY(check(call("nvmlDeviceGetName", device, model.data(), text_size)));
  TRY(check(call("nvmlDeviceGetUUID", device, uuid.data(), text_size)));
  Gpu gpu{.index = static_cast<int>(index), .model = model.data(), .uuid = uuid.data()};

  // A GPU that shares the host's memory reports none, and under WSL there are no device files.
  if (MemoryInfo memory; call("nvmlDeviceGetMemoryInfo", device, &memory) == success) {
    gpu.memory = {static_cast<std::int64_t>(memory.total)};
  }
  if (unsigned minor = 0; call("nvmlDeviceGetMinorNumber", device, &minor) == success) {
    gpu.device_minor = static_cast<int>(minor);
  }
  devices_[gpu.index] = device;
  gpus_.push_back(std::move(gpu));
  return {};
}

bool Nvml::is_in_use(int index) const {
  // With no room for the list, the answer needs none of its layouts, which differ by version.
  for (const char* function :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2",
        "nvmlDeviceGetComputeRunningProcesses"}) {
    unsigned count = 0;
    const int status = call(function, devices_.at(index), &count, static_cast<void*>(nullptr));
    if (status != function_not_found) return status == insufficient_size;
  }
  return false;
}

}  // namespace drover::telemetry
