#pragma once

// What goes into the scheduler, and what comes out.

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/spec.h"

namespace drover::scheduler {

/// What one run needs, and where it may go.
struct Request {
  // For each pod:
  GpuSlice gpus;
  Milli cpus = whole(1);
  Bytes memory;
  bool exclusive = false;  ///< Only with whole GPUs, or none.

  std::int64_t pods = 1;           ///< All start together in one pool.
  std::vector<std::string> pools;  ///< In order of preference; empty for any with no workDir.
  Licenses licenses;

  auto operator<=>(const Request&) const = default;
};

/// A workload, as far as the scheduler cares.
struct Job {
  std::int64_t id = 0;
  std::string project;
  std::string user;
  std::string queue;
  Priority priority = Priority::medium;
  bool preemptible = false;
  Request request;
  std::optional<Duration> time_limit;
  TimePoint since;  ///< Its age counts from here.
};

/// Names a run while it holds resources. Once released, the number is used again.
using Ticket = std::size_t;

struct Start {
  std::int64_t job = 0;
  Ticket ticket = 0;
  std::vector<Placement> pods;

  bool operator==(const Start&) const = default;
};

/// A run must stop. It holds its resources until it is released.
struct Eviction {
  enum class Cause : std::uint8_t { reclaim, priority, window };

  std::int64_t job = 0;
  Ticket ticket = 0;
  Cause cause = Cause::reclaim;
  std::int64_t for_job = 0;  ///< Unless its window has ended.

  bool operator==(const Eviction&) const = default;
};

/// Carry out the starts first.
struct Decisions {
  std::vector<Start> starts;
  std::vector<Eviction> evictions;

  bool operator==(const Decisions&) const = default;
};

/// Only a run that was not interrupted shows how long its user's work takes.
enum class Ending : bool { interrupted, finished };

}  // namespace drover::scheduler
