#pragma once

// What Drover uses of NVIDIA's management library, whose own header only the CUDA toolkit has.
// tests/test_nvml_layouts.py holds all of this against that header. It needs no C++ library at run
// time.

#include <dlfcn.h>

#include <array>
#include <type_traits>

namespace drover::nvml {

inline constexpr const char* library_name = "libnvidia-ml.so.1";

using Status = int;
inline constexpr Status success = 0;
inline constexpr Status not_supported = 3;
inline constexpr Status insufficient_size = 7;
inline constexpr Status function_not_found = 13;

using Device = struct OpaqueDevice*;
using GpmSample = struct OpaqueGpmSample*;

inline constexpr unsigned text_size = 96;
inline constexpr unsigned long long no_value = ~0ULL;

/// In bytes. `used` includes what the driver reserves.
struct Memory {
  unsigned long long total = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24U;
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

struct Utilization {
  unsigned gpu = 0;
  unsigned memory = 0;
};

struct ProcessV1;

struct Process {
  unsigned pid = 0;
  unsigned long long memory = 0;  ///< Or `no_value`.
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

struct ProcessUtilization {
  unsigned pid = 0;
  unsigned long long time = 0;
  unsigned sm = 0;
  unsigned memory = 0;
  unsigned encoder = 0;
  unsigned decoder = 0;
};

inline constexpr int pcie_sent = 0;
inline constexpr int pcie_received = 1;

inline constexpr unsigned field_link_count = 91;
inline constexpr unsigned field_nvlink_sent = 138;  ///< A counter of KiB.
inline constexpr unsigned field_nvlink_received = 139;
inline constexpr unsigned all_links = ~0U;
inline constexpr int type_unsigned = 1;
inline constexpr int type_unsigned_long_long = 3;

struct Field {
  unsigned id = 0;
  unsigned scope = 0;
  long long time = 0;
  long long latency = 0;
  int type = 0;
  Status status = not_supported;
  union {
    unsigned long long wide = 0;
    unsigned narrow;
  };
};

// GPM's metrics: shares in percent, and rates in MiB a second.
inline constexpr unsigned gpm_graphics = 1;
inline constexpr unsigned gpm_sm_activity = 2;
inline constexpr unsigned gpm_sm_occupancy = 3;
inline constexpr unsigned gpm_tensor = 5;
inline constexpr unsigned gpm_memory_bandwidth = 10;
inline constexpr unsigned gpm_fp64 = 11;
inline constexpr unsigned gpm_fp32 = 12;
inline constexpr unsigned gpm_fp16 = 13;
inline constexpr unsigned gpm_pcie_sent = 20;
inline constexpr unsigned gpm_pcie_received = 21;
inline constexpr unsigned gpm_nvlink_received = 60;
inline constexpr unsigned gpm_nvlink_sent = 61;

struct GpmSupport {
  unsigned version = 1;
  unsigned is_supported = 0;
};

struct GpmMetric {
  unsigned id = 0;
  Status status = not_supported;
  double value = 0;
  std::array<char*, 3> names{};
};

struct GpmRequest {
  unsigned version = 1;
  unsigned count = 0;
  GpmSample earlier = nullptr;
  GpmSample later = nullptr;
  std::array<GpmMetric, 1024> metrics{};  ///< NVIDIA's grows with its releases, under one version.
};

template <class... Parameters>
struct Function {
  const char* name;
};

inline constexpr Function<> init{"nvmlInit_v2"};
inline constexpr Function<unsigned*> get_count{"nvmlDeviceGetCount_v2"};
inline constexpr Function<unsigned, Device*> get_by_index{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr Function<const char*, Device*> get_by_uuid{"nvmlDeviceGetHandleByUUID"};
inline constexpr Function<Device, char*, unsigned> get_name{"nvmlDeviceGetName"};
inline constexpr Function<Device, char*, unsigned> get_uuid{"nvmlDeviceGetUUID"};
inline constexpr Function<Device, unsigned*> get_minor{"nvmlDeviceGetMinorNumber"};
inline constexpr Function<Device, Memory*> get_memory{"nvmlDeviceGetMemoryInfo"};
inline constexpr Function<Device, MemoryV2*> get_memory_v2{"nvmlDeviceGetMemoryInfo_v2"};
inline constexpr Function<Device, Utilization*> get_utilization{"nvmlDeviceGetUtilizationRates"};
inline constexpr Function<Device, unsigned*> get_milliwatts{"nvmlDeviceGetPowerUsage"};
inline constexpr Function<Device, unsigned long long*> get_millijoules{
    "nvmlDeviceGetTotalEnergyConsumption"};
inline constexpr Function<Device, int, unsigned*> get_pcie_kilobytes{"nvmlDeviceGetPcieThroughput"};
inline constexpr Function<Device, int, Field*> get_fields{"nvmlDeviceGetFieldValues"};
inline constexpr Function<Device, ProcessUtilization*, unsigned*, unsigned long long>
    get_process_utilization{"nvmlDeviceGetProcessUtilization"};

using ProcessList = Function<Device, unsigned*, Process*>;
inline constexpr ProcessList list_computing{"nvmlDeviceGetComputeRunningProcesses_v3"};
inline constexpr ProcessList list_computing_v2{"nvmlDeviceGetComputeRunningProcesses_v2"};
inline constexpr Function<Device, unsigned*, ProcessV1*> list_computing_v1{
    "nvmlDeviceGetComputeRunningProcesses"};
inline constexpr ProcessList list_drawing{"nvmlDeviceGetGraphicsRunningProcesses_v3"};
inline constexpr ProcessList list_mps_clients{"nvmlDeviceGetMPSComputeRunningProcesses_v3"};

inline constexpr Function<Device, GpmSupport*> gpm_query_support{"nvmlGpmQueryDeviceSupport"};
inline constexpr Function<GpmSample*> gpm_allocate{"nvmlGpmSampleAlloc"};
inline constexpr Function<Device, GpmSample> gpm_sample{"nvmlGpmSampleGet"};
inline constexpr Function<GpmRequest*> gpm_compute{"nvmlGpmMetricsGet"};

/// It stays loaded for good.
class Library {
 public:
  explicit Library(const char* name = library_name)
      : handle_(::dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

  template <class... Parameters>
  [[nodiscard]] Status call(Function<Parameters...> function,
                            std::type_identity_t<Parameters>... arguments) const {
    void* address = ::dlsym(handle_, function.name);
    if (address == nullptr) return function_not_found;
    return reinterpret_cast<Status (*)(Parameters...)>(address)(arguments...);
  }

  [[nodiscard]] const char* words_for(Status status) const {
    void* address = ::dlsym(handle_, "nvmlErrorString");
    if (address == nullptr) return "an unknown error";
    return reinterpret_cast<const char* (*)(Status)>(address)(status);
  }

 private:
  void* handle_;
};

}  // namespace drover::nvml
