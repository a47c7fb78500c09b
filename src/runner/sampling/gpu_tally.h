#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/samples.h"

namespace drover::runner::sampling {

/// What the reader says of one card in one round.
struct GpuReading {
  using ByProcess = std::vector<std::pair<pid_t, std::int64_t>>;

  protocol::GpuSample figures;
  std::optional<std::int64_t> millijoules;
  std::optional<ByProcess> holders;
  std::optional<ByProcess> workers;
  std::map<std::string, std::string> lacks;  ///< By topic, what is to follow "GPU N".

  /// Takes in a line of the reader's. False if it is not one about a card.
  bool read(std::string_view word, std::string_view rest);
};

enum class Owner : std::uint8_t { pod, another, unknown };

/// Puts the pod's own memory and utilisation in place of a shared card's. If the driver does not
/// tell whose they are, the memory is left out, and the utilisation stays the card's.
void keep_own_part(GpuReading& reading, const std::function<Owner(pid_t)>& owner_of);

/// The means and totals of one card's readings.
class GpuTally {
 public:
  /// The reading stands for so many seconds before it.
  void add(GpuReading reading, double seconds);

  /// The means since the last call, or the latest reading again. Memory is always the latest.
  protocol::GpuSample take_means();

  [[nodiscard]] const GpuReading& latest() const { return latest_; }

  [[nodiscard]] std::optional<double> mean_utilization() const { return utilization_.value(); }
  [[nodiscard]] std::optional<Bytes> peak_memory() const { return peak_memory_; }
  [[nodiscard]] std::optional<double> joules() const { return joules_; }

 private:
  struct Mean {
    double sum = 0;
    double seconds = 0;

    void add(std::optional<double> level, double span);
    [[nodiscard]] std::optional<double> value() const;
  };

  GpuReading latest_;
  std::vector<Mean> means_;
  Mean utilization_;
  std::optional<Bytes> peak_memory_;
  std::optional<double> joules_;
};

}  // namespace drover::runner::sampling
