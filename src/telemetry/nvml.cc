#include "telemetry/nvml.h"

#include <array>

namespace drover::telemetry {

Result<> Nvml::check(nvml::Status status) const {
  if (status == nvml::success) return {};
  return fail(ErrorCode::Unavailable, formatted("NVML: {}", library_.words_for(status)),
              "check that nvidia-smi works; a new driver may need a reboot");
}

Result<std::shared_ptr<Nvml>> Nvml::load() {
  const nvml::Library library;
  if (!library.is_loaded()) {
    return fail(ErrorCode::NotFound, "there is no NVIDIA driver (libnvidia-ml.so.1)",
                "install the driver if this machine has GPUs");
  }
  std::shared_ptr<Nvml> loaded(new Nvml(library));
  TRY(loaded->check(library.call(nvml::init)));
  unsigned count = 0;
  TRY(loaded->check(library.call(nvml::get_count, &count)));
  for (unsigned index = 0; index < count; ++index) {
    if (const Result<> added = loaded->add_gpu(index); !added) {
      loaded->problems_.push_back(
          formatted("GPU {} is left out: {}", index, added.error().message));
    }
  }
  return loaded;
}

Result<> Nvml::add_gpu(unsigned index) {
  nvml::Device device = nullptr;
  TRY(check(library_.call(nvml::get_by_index, index, &device)));
  std::array<char, nvml::text_size> model{};
  std::array<char, nvml::text_size> uuid{};
  TRY(check(library_.call(nvml::get_name, device, model.data(), nvml::text_size)));
  TRY(check(library_.call(nvml::get_uuid, device, uuid.data(), nvml::text_size)));
  Gpu gpu{.index = static_cast<int>(index), .model = model.data(), .uuid = uuid.data()};

  // A GPU that shares the host's memory reports none, and under WSL there are no device files.
  if (nvml::Memory memory; library_.call(nvml::get_memory, device, &memory) == nvml::success) {
    gpu.memory = {static_cast<std::int64_t>(memory.total)};
  }
  if (unsigned minor = 0; library_.call(nvml::get_minor, device, &minor) == nvml::success) {
    gpu.device_minor = static_cast<int>(minor);
  }
  devices_[gpu.index] = device;
  gpus_.push_back(std::move(gpu));
  return {};
}

bool Nvml::is_in_use(int index) const {
  // With no room for the list, the answer needs none of its layouts, which differ by version.
  const auto ask = [&](auto function) {
    unsigned count = 0;
    return library_.call(function, devices_.at(index), &count, nullptr);
  };
  nvml::Status status = ask(nvml::list_computing);
  if (status == nvml::function_not_found) status = ask(nvml::list_computing_v2);
  if (status == nvml::function_not_found) status = ask(nvml::list_computing_v1);
  return status == nvml::insufficient_size;
}

}  // namespace drover::telemetry
