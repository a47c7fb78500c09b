#pragma once

// What the pods of a workload's runs hold between them just now.

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/config.h"
#include "model/workload.h"

namespace drover {

struct Allotment {
  std::int64_t runs = 0;
  std::int64_t running_pods = 0;  ///< Those that have started, and not ended.
  Resources resources;
  std::optional<Bytes> gpu_memory = Bytes{};  ///< Nothing if the size of a card is unknown.

  /// When the first of its preemptible runs has had its pool's minimum run time.
  std::optional<TimePoint> preemptible_from;

  [[nodiscard]] std::optional<TimePoint> guaranteed_until(TimePoint now) const {
    return preemptible_from > now ? preemptible_from : std::nullopt;
  }
};

/// By workload. One that has no pod is left out.
using Allotments = std::map<std::int64_t, Allotment>;

/// Adds up runs. The configuration and the nodes must outlive it.
class Allotter {
 public:
  Allotter(const Config& config, const std::vector<Node>& nodes);

  /// Passes over a run that has no pod.
  void add(const Run& run, Allotments& allotments) const;

  /// Over all of its cards. Nothing if the size of one is unknown.
  [[nodiscard]] std::optional<Bytes> gpu_memory_of(const Placement& pod) const;

 private:
  const Config& config_;
  std::map<std::pair<std::string_view, std::string_view>, const Node*> nodes_;
};

/// What the pods of one run ask for, if any asks for GPUs by their memory.
std::optional<Bytes> gpu_memory_asked(const WorkloadSpec& spec);

/// Those of its pods' main containers, each once.
std::vector<std::string> main_images(const WorkloadSpec& spec);

}  // namespace drover
