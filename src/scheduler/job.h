#pragma once

// What goes into the scheduler, and what comes out.

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/spec.h"

namespace drover::scheduler {

/// Some of a run's pods that are alike. Their GPUs are whole ones.
struct Role {
  std::int64_t count = 1;
  Resources each;

  auto operator<=>(const Role&) const = default;
};

inline GpuSlice whole_cards(Milli gpus) {
  return gpus > Milli{} ? GpuSlice{gpus.count / 1000, whole(1)} : GpuSlice{};
}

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

  /// By rank, and only if they differ. What is asked for each pod is then the least that any asks.
  std::vector<Role> roles;

  auto operator<=>(const Request&) const = default;

  /// Sets `pods` and what each asks too.
  void set_roles(std::vector<Role> all);

  /// The pods of one of `roles`, with no pools or licences.
  [[nodiscard]] Request of_role(std::size_t role) const;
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
