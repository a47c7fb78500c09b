#pragma once

// What is kept of an inference workload besides its runs. control/replicas.h changes it.

#include <optional>
#include <string>
#include <vector>

#include "model/workload_header.h"

namespace drover {

/// What the life cycle needs of a spec's `serving`.
struct ReplicaRules {
  int least = 1;
  int most = 1;
  int initial = 1;
  Duration drain_timeout{};
  Duration rollout_timeout{};
  int host_port = 0;  ///< One that the spec fixes, and that the replicas on a node would share.
};
DROVER_RECORD(ReplicaRules, (), least, most, initial, drain_timeout, rollout_timeout, host_port)

/// What the run at one position is for.
struct ReplicaSlot {
  bool is_wanted = false;
  int revision = 0;                      ///< As ServingState::revision counts them.
  int answered = 0;                      ///< The last attempt that took a connection.
  std::optional<TimePoint> drain_until;  ///< It is not wanted, but may finish its requests.

  static constexpr bool sparse = true;
};
DROVER_RECORD(ReplicaSlot, (), is_wanted, revision, answered, drain_until)

/// A revision on its way in. The workload's own header is already that revision's.
struct Rollout {
  int revision = 0;
  WorkloadHeader old;  ///< What it falls back to,
  int old_host_port = 0;
  TimePoint since;           ///< When its latest replica was asked for.
  bool is_in_place = false;  ///< An old replica goes before a new one comes.
};
DROVER_RECORD(Rollout, (), revision, old, old_host_port, since, is_in_place)

struct ServingState {
  ReplicaRules rules;
  int desired = 1;
  int revision = 1;      ///< That serves: the last that changed what a replica is, and was kept.
  bool answers = false;  ///< A replica of that revision has taken a connection.
  std::vector<ReplicaSlot> slots;  ///< By position.
  std::optional<Rollout> rollout;
  std::optional<int> dropped;  ///< The revision of the last rollout, if that failed,
  std::string why_dropped;
};
DROVER_RECORD(ServingState, (), rules, desired, revision, answers, slots, rollout, dropped,
              why_dropped)

}  // namespace drover
