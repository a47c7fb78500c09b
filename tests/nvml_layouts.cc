// Compiles only if src/nvml/api.h agrees with NVIDIA's nvml.h. test_nvml_layouts.py adds a
// SAME_FUNCTION for each function.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "nvml/api.h"

using namespace drover::nvml;

// NVIDIA's type for one of ours.
template <class T>
struct Theirs {
  using Type = T;
};
template <class T>
struct Theirs<T*> {
  using Type = typename Theirs<T>::Type*;
};
#define TWINS(ours, theirs) \
  template <>               \
  struct Theirs<ours> {     \
    using Type = theirs;    \
  }
#define SAME_STRUCT(ours, theirs) \
  TWINS(ours, theirs);            \
  static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs))
#define SAME_PLACE(type, ours, theirs) \
  static_assert(offsetof(type, ours) == offsetof(Theirs<type>::Type, theirs))
#define SAME_MEMBER(type, ours, theirs)                                     \
  SAME_PLACE(type, ours, theirs);                                           \
  static_assert(sizeof(type::ours) == sizeof(Theirs<type>::Type::theirs) && \
                std::is_floating_point_v<decltype(type::ours)> ==           \
                    std::is_floating_point_v<decltype(Theirs<type>::Type::theirs)>)

TWINS(Device, nvmlDevice_t);
TWINS(GpmSample, nvmlGpmSample_t);
TWINS(ProcessV1, nvmlProcessInfo_v1_t);

SAME_STRUCT(Memory, nvmlMemory_t);
SAME_MEMBER(Memory, total, total);
SAME_MEMBER(Memory, used, used);

SAME_STRUCT(MemoryV2, nvmlMemory_v2_t);
SAME_MEMBER(MemoryV2, version, version);
SAME_MEMBER(MemoryV2, total, total);
SAME_MEMBER(MemoryV2, used, used);
static_assert(MemoryV2{}.version == nvmlMemory_v2);

SAME_STRUCT(Utilization, nvmlUtilization_t);
SAME_MEMBER(Utilization, gpu, gpu);

SAME_STRUCT(Process, nvmlProcessInfo_t);
SAME_MEMBER(Process, pid, pid);
SAME_MEMBER(Process, memory, usedGpuMemory);

SAME_STRUCT(ProcessUtilization, nvmlProcessUtilizationSample_t);
SAME_MEMBER(ProcessUtilization, pid, pid);
SAME_MEMBER(ProcessUtilization, time, timeStamp);
SAME_MEMBER(ProcessUtilization, sm, smUtil);

SAME_STRUCT(Field, nvmlFieldValue_t);
SAME_MEMBER(Field, id, fieldId);
SAME_MEMBER(Field, scope, scopeId);
SAME_MEMBER(Field, type, valueType);
SAME_MEMBER(Field, status, nvmlReturn);
SAME_MEMBER(Field, wide, value);
SAME_PLACE(Field, narrow, value.uiVal);

SAME_STRUCT(GpmSupport, nvmlGpmSupport_t);
SAME_MEMBER(GpmSupport, version, version);
SAME_MEMBER(GpmSupport, is_supported, isSupportedDevice);
static_assert(GpmSupport{}.version == NVML_GPM_SUPPORT_VERSION);

SAME_STRUCT(GpmMetric, nvmlGpmMetric_t);
SAME_MEMBER(GpmMetric, id, metricId);
SAME_MEMBER(GpmMetric, status, nvmlReturn);
SAME_MEMBER(GpmMetric, value, value);

TWINS(GpmRequest, nvmlGpmMetricsGet_t);
SAME_MEMBER(GpmRequest, version, version);
SAME_MEMBER(GpmRequest, count, numMetrics);
SAME_MEMBER(GpmRequest, earlier, sample1);
SAME_MEMBER(GpmRequest, later, sample2);
SAME_PLACE(GpmRequest, metrics, metrics);
static_assert(sizeof(GpmRequest) >= sizeof(nvmlGpmMetricsGet_t));
static_assert(GpmRequest{}.version == NVML_GPM_METRICS_GET_VERSION);

static_assert(sizeof(Status) == sizeof(nvmlReturn_t));
static_assert(success == NVML_SUCCESS);
static_assert(not_supported == NVML_ERROR_NOT_SUPPORTED);
static_assert(insufficient_size == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(function_not_found == NVML_ERROR_FUNCTION_NOT_FOUND);
static_assert(text_size >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(text_size >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(no_value == static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE));
static_assert(pcie_sent == NVML_PCIE_UTIL_TX_BYTES);
static_assert(pcie_received == NVML_PCIE_UTIL_RX_BYTES);
static_assert(field_link_count == NVML_FI_DEV_NVLINK_LINK_COUNT);
static_assert(field_nvlink_sent == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX);
static_assert(field_nvlink_received == NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX);
static_assert(all_links == 0xffffffffU);  // The header says so only in words.
static_assert(type_unsigned == NVML_VALUE_TYPE_UNSIGNED_INT);
static_assert(type_unsigned_long_long == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
static_assert(gpm_graphics == NVML_GPM_METRIC_GRAPHICS_UTIL);
static_assert(gpm_sm_activity == NVML_GPM_METRIC_SM_UTIL);
static_assert(gpm_sm_occupancy == NVML_GPM_METRIC_SM_OCCUPANCY);
static_assert(gpm_tensor == NVML_GPM_METRIC_ANY_TENSOR_UTIL);
static_assert(gpm_memory_bandwidth == NVML_GPM_METRIC_DRAM_BW_UTIL);
static_assert(gpm_fp64 == NVML_GPM_METRIC_FP64_UTIL);
static_assert(gpm_fp32 == NVML_GPM_METRIC_FP32_UTIL);
static_assert(gpm_fp16 == NVML_GPM_METRIC_FP16_UTIL);
static_assert(gpm_pcie_sent == NVML_GPM_METRIC_PCIE_TX_PER_SEC);
static_assert(gpm_pcie_received == NVML_GPM_METRIC_PCIE_RX_PER_SEC);
static_assert(gpm_nvlink_sent == NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC);
static_assert(gpm_nvlink_received == NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);

template <class Ours, class Real>
constexpr bool passes_as =
    std::is_same_v<typename Theirs<Ours>::Type, Real> ||
    (std::is_same_v<Ours, int> && std::is_enum_v<Real> && sizeof(Real) == sizeof(int));

template <class... Ours, class... Real>
constexpr bool agree(Function<Ours...> /*ours*/, nvmlReturn_t (* /*real*/)(Real...)) {
  return (passes_as<Ours, Real> && ...);
}
#define SAME_FUNCTION(ours, theirs) static_assert(agree(drover::nvml::ours, theirs))

static_assert(std::is_same_v<decltype(nvmlErrorString), const char*(nvmlReturn_t)>);
