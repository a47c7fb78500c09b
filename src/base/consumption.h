#pragma once

#include <optional>

#include "base/describe.h"
#include "base/quantity.h"

namespace drover {

/// What one pod used in one attempt, as its runner measured it. What it could not is left out.
struct Consumption {
  double seconds = 0;  ///< For which it was measured.
  std::optional<double> cpu_seconds;
  std::optional<double> peak_cpus;  ///< Over one interval between samples.
  std::optional<Bytes> peak_memory;
  std::optional<Bytes> received;
  std::optional<Bytes> sent;

  std::optional<double> gpu_utilization;  ///< Percent: the mean over its time and its cards.
  std::optional<int> gpus_used;           ///< How many of its cards ever did anything.
  std::optional<Bytes> peak_gpu_memory;   ///< On any one card.
  std::optional<Bytes> gpu_memory;        ///< That one of its cards has.
  std::optional<double> gpu_joules;       ///< Of a shared card, in proportion to its part.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Consumption, (), seconds, cpu_seconds, peak_cpus, peak_memory, received, sent,
              gpu_utilization, gpus_used, peak_gpu_memory, gpu_memory, gpu_joules)

}  // namespace drover
