#pragma once

#include <array>

#include "nvml/api.h"

namespace drover::gpu_reader {

/// Writes one card's readings to the standard output. Rates are since its last round, so the first
/// has none.
class Card {
 public:
  Card() = default;
  Card(const nvml::Library& library, nvml::Device device);

  /// The readings that hold up the caller are taken only if it `is_slow`, and else repeated.
  void report(bool is_slow);

 private:
  void report_basics() const;
  void report_holders() const;
  void report_workers();
  bool report_profile(bool is_linked);
  void report_pcie(bool is_slow);
  [[nodiscard]] bool has_links() const;
  void report_links();

  const nvml::Library* library_ = nullptr;
  nvml::Device device_ = nullptr;

  unsigned long long workers_seen_at_ = 0;

  nvml::Status gpm_ = nvml::not_supported;
  std::array<nvml::GpmSample, 2> gpm_samples_{};  ///< The earlier first.
  bool has_gpm_sample_ = false;

  std::array<double, 2> pcie_rates_{-1, -1};
  std::array<unsigned long long, 2> link_counters_{};
  double links_read_at_ = 0;
};

}  // namespace drover::gpu_reader
