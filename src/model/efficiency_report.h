#pragma once

// What a workload asked for against what it used. docs/efficiency.md describes each field.

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"

namespace drover {

/// In cores, bytes, cards, bytes of one card, and seconds.
BOOST_DEFINE_ENUM_CLASS(Usable, cpus, memory, gpus, gpu_memory, time)

/// Of one pod in one attempt.
struct ResourceUse {
  Usable resource = Usable::cpus;
  std::string role;  ///< Empty unless the role has resources of its own.
  std::optional<double> asked;
  std::optional<double> mean;
  std::optional<double> peak;
  std::optional<double> percent;  ///< Of `asked`: the mean for CPUs and GPUs, and else the peak.
  std::string unavailable;        ///< Why it has neither mean nor peak.
};
DROVER_RECORD(ResourceUse, (), resource, role, asked, mean, peak, percent, unavailable)

struct Energy {
  std::optional<double> joules;
  std::string unavailable;
};
DROVER_RECORD(Energy, (), joules, unavailable)

/// One field of a better request.
struct Advice {
  std::string field;
  std::string value;
  std::string flag;  ///< Empty if no flag sets that field.
  std::string reason;
};
DROVER_RECORD(Advice, (), field, value, flag, reason)

struct EfficiencyReport {
  std::int64_t id = 0;
  std::optional<std::int64_t> index;
  int revision = 1;           ///< Of the attempts that `resources` and `advice` are about.
  std::int64_t attempts = 0;  ///< How many those are.
  bool partial = false;       ///< It has too many attempts for all to be read.
  std::vector<ResourceUse> resources;

  // Sums over the pods of all attempts that were read, of any revision.
  std::optional<double> cpu_seconds;
  std::optional<double> received_bytes;
  std::optional<double> sent_bytes;
  bool only_tcp = false;  ///< Those two are of the connections that samples saw.
  Energy gpu_energy;
  Energy cpu_energy;

  std::vector<Advice> advice;
  std::string flags;  ///< Those of `advice`, with their values.
  std::vector<std::string> notes;
};
DROVER_RECORD(EfficiencyReport, (), id, index, revision, attempts, partial, resources, cpu_seconds,
              received_bytes, sent_bytes, only_tcp, gpu_energy, cpu_energy, advice, flags, notes)

/// "2.5", "1.5Gi" or "3h5m".
std::string format_use(Usable resource, double amount);

/// "12.5 Wh".
std::string format_energy(double joules);

/// "0.98 of 8 CPUs, 1.5Gi of 64Gi memory"; empty if nothing was measured.
std::string summary_of_use(const EfficiencyReport& report);

/// The flags, and then the fields that have none; empty if there is no advice.
std::string summary_of_advice(const EfficiencyReport& report);

}  // namespace drover
