#include "gpu_reader/card.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <utility>

#include "gpu_reader/old_glibc.h"
#include "protocol/gpu_report.h"

namespace drover::gpu_reader {
namespace {

namespace word = protocol::gpu_report;

constexpr unsigned most_processes = 1024;
constexpr double kibibyte = 1024;
constexpr double mebibyte = 1024 * 1024;

struct Metric {
  unsigned id;
  const char* name;
  double unit = 1;
};

/// The two of NVLink come last.
constexpr std::array<Metric, 12> metrics{{
    {nvml::gpm_graphics, "graphics"},
    {nvml::gpm_sm_activity, "sm_activity"},
    {nvml::gpm_sm_occupancy, "sm_occupancy"},
    {nvml::gpm_tensor, "tensor"},
    {nvml::gpm_fp64, "fp64"},
    {nvml::gpm_fp32, "fp32"},
    {nvml::gpm_fp16, "fp16"},
    {nvml::gpm_memory_bandwidth, "memory_bandwidth"},
    {nvml::gpm_pcie_sent, "pcie_sent", mebibyte},
    {nvml::gpm_pcie_received, "pcie_received", mebibyte},
    {nvml::gpm_nvlink_sent, "nvlink_sent", mebibyte},
    {nvml::gpm_nvlink_received, "nvlink_received", mebibyte},
}};

/// One that is negative, or not a number, is left out.
void put(const char* name, double value) {
  if (value >= 0 && value < 1e15) std::printf("%s %s %.0f\n", word::figure, name, value * 1000);
}

void lack(const char* topic, const char* why, const char* detail = "") {
  std::printf("%s %s %s%s\n", word::lacks, topic, why, detail);
}

double seconds_now() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

Card::Card(const nvml::Library& library, nvml::Device device)
    : library_(&library), device_(device) {
  nvml::GpmSupport support;
  if (library.call(nvml::gpm_query_support, device, &support) != nvml::success ||
      support.is_supported == 0) {
    return;
  }
  gpm_ = nvml::success;
  for (nvml::GpmSample& sample : gpm_samples_) {
    if (gpm_ == nvml::success) gpm_ = library.call(nvml::gpm_allocate, &sample);
  }
}

void Card::report(bool is_slow) {
  report_basics();
  report_holders();
  report_workers();
  const bool is_linked = has_links();
  if (!is_linked) lack("nvlink", "has no NVLink");
  if (report_profile(is_linked)) return;
  report_pcie(is_slow);
  if (is_linked) report_links();
}

void Card::report_basics() const {
  nvml::Utilization utilization;
  const nvml::Status status = library_->call(nvml::get_utilization, device_, &utilization);
  if (status == nvml::success) put("utilization", utilization.gpu);

  nvml::MemoryV2 memory;
  nvml::Status memory_status = library_->call(nvml::get_memory_v2, device_, &memory);
  if (memory_status != nvml::success) {
    nvml::Memory older;
    memory_status = library_->call(nvml::get_memory, device_, &older);
    memory = {.total = older.total, .used = older.used};
  }
  if (memory_status == nvml::success) {
    std::printf("%s %llu %llu\n", word::memory, memory.used, memory.total);
  }

  unsigned milliwatts = 0;
  const nvml::Status power_status = library_->call(nvml::get_milliwatts, device_, &milliwatts);
  if (power_status == nvml::success) put("watts", milliwatts / 1000.0);
  if (unsigned long long energy = 0;
      library_->call(nvml::get_millijoules, device_, &energy) == nvml::success) {
    std::printf("%s %llu\n", word::energy, energy);
  }

  if (status != nvml::success) {
    lack("gpu", "does not tell its utilisation: ", library_->words_for(status));
  } else if (memory_status != nvml::success) {
    lack("gpu", "does not tell its memory: ", library_->words_for(memory_status));
  } else if (power_status != nvml::success) {
    lack("gpu", "does not tell its power: ", library_->words_for(power_status));
  }
}

void Card::report_holders() const {
  std::array<nvml::Process, most_processes> processes;
  unsigned count = 0;
  const auto list = [&](nvml::ProcessList function) {
    count = most_processes;
    return library_->call(function, device_, &count, processes.data());
  };
  const auto write = [&] {
    for (unsigned i = 0; i < std::min(count, most_processes); ++i) {
      const unsigned long long bytes = processes[i].memory;
      std::printf(" %u %lld", processes[i].pid,
                  bytes == nvml::no_value ? -1 : static_cast<long long>(bytes));
    }
  };
  nvml::Status status = list(nvml::list_computing);
  if (status == nvml::function_not_found) status = list(nvml::list_computing_v2);
  if (status != nvml::success) return;
  std::printf("%s", word::holders);
  write();
  if (list(nvml::list_drawing) == nvml::success) write();
  if (list(nvml::list_mps_clients) == nvml::success) write();
  std::printf("\n");
}

void Card::report_workers() {
  std::array<nvml::ProcessUtilization, most_processes> samples;
  unsigned count = most_processes;
  const nvml::Status status = library_->call(nvml::get_process_utilization, device_, samples.data(),
                                             &count, workers_seen_at_);
  if (status != nvml::success) return;
  std::printf("%s", word::workers);
  for (unsigned i = 0; i < std::min(count, most_processes); ++i) {
    std::printf(" %u %u", samples[i].pid, samples[i].sm);
    workers_seen_at_ = std::max(workers_seen_at_, samples[i].time);
  }
  std::printf("\n");
}

/// False if GPM does not work here.
bool Card::report_profile(bool is_linked) {
  if (gpm_ == nvml::not_supported) {
    lack("profiling", "has no GPM, which needs a card from Hopper on");
    return false;
  }
  std::swap(gpm_samples_[0], gpm_samples_[1]);
  nvml::Status status = gpm_;
  if (status == nvml::success) status = library_->call(nvml::gpm_sample, device_, gpm_samples_[1]);
  const bool had_sample = std::exchange(has_gpm_sample_, status == nvml::success);
  if (status == nvml::success && !had_sample) return true;

  const unsigned count = metrics.size() - (is_linked ? 0 : 2);
  nvml::GpmRequest request{.count = count, .earlier = gpm_samples_[0], .later = gpm_samples_[1]};
  for (unsigned i = 0; i < count; ++i) request.metrics[i].id = metrics[i].id;
  if (status == nvml::success) status = library_->call(nvml::gpm_compute, &request);
  if (status != nvml::success) {
    lack("profiling", "does not answer through GPM: ", library_->words_for(status));
    return false;
  }
  for (unsigned i = 0; i < count; ++i) {
    const nvml::GpmMetric& metric = request.metrics[i];
    if (metric.status == nvml::success) {
      put(metrics[i].name, metric.value * metrics[i].unit);
    } else {
      lack(i + 2 < metrics.size() ? "profiling" : "nvlink",
           "does not tell every figure through GPM: ", library_->words_for(metric.status));
    }
  }
  return true;
}

/// The driver counts for 20 ms in each direction.
void Card::report_pcie(bool is_slow) {
  const auto read = [&](int direction) {
    unsigned rate = 0;
    const nvml::Status status = library_->call(nvml::get_pcie_kilobytes, device_, direction, &rate);
    return status == nvml::success ? rate * kibibyte : -1;
  };
  if (is_slow) pcie_rates_ = {read(nvml::pcie_sent), read(nvml::pcie_received)};
  put("pcie_sent", pcie_rates_[0]);
  put("pcie_received", pcie_rates_[1]);
}

/// True too if the driver does not say.
bool Card::has_links() const {
  nvml::Field field{.id = nvml::field_link_count};
  return library_->call(nvml::get_fields, device_, 1, &field) != nvml::success ||
         field.status != nvml::success || field.type != nvml::type_unsigned || field.narrow > 0;
}

void Card::report_links() {
  std::array<nvml::Field, 2> fields{
      {{.id = nvml::field_nvlink_sent, .scope = nvml::all_links},
       {.id = nvml::field_nvlink_received, .scope = nvml::all_links}}};
  nvml::Status status = library_->call(nvml::get_fields, device_, 2, fields.data());
  for (const nvml::Field& field : fields) {
    if (status == nvml::success) status = field.status;
    if (status == nvml::success && field.type != nvml::type_unsigned_long_long) {
      status = nvml::not_supported;
    }
  }
  if (status != nvml::success) {
    links_read_at_ = 0;
    return lack("nvlink", "does not tell its NVLink traffic: ", library_->words_for(status));
  }
  const double time = seconds_now();
  const double earlier_time = std::exchange(links_read_at_, time);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const unsigned long long earlier = std::exchange(link_counters_[i], fields[i].wide);
    if (earlier_time == 0 || fields[i].wide < earlier) continue;
    put(i == 0 ? "nvlink_sent" : "nvlink_received",
        static_cast<double>(fields[i].wide - earlier) * kibibyte / (time - earlier_time));
  }
}

}  // namespace drover::gpu_reader
