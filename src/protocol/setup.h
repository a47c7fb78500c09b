#pragma once

// What a pod needs before its command can start. The rules of messages.h hold here too.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"
#include "base/time.h"
#include "protocol/containers.h"
#include "protocol/probes.h"
#include "protocol/sources.h"

namespace drover::protocol {

inline constexpr std::string_view private_dir_prefix = "/tmp/drover-pod-";

/// The runner sets `variable` to a free port, or to the path of a socket in the private directory.
struct Listener {
  std::string variable;
  bool is_socket = false;
};
DROVER_RECORD(Listener, (), variable, is_socket)

struct Setup {
  /// On the node's own disk. The runner makes it, for the owner alone, and removes it at the end.
  /// Containers see it at the same path.
  std::string private_dir;
  std::string runner_path;  ///< A copy of the runner that the owner may run.
  Duration time_limit{};

  std::string own_dir;  ///< The workload's, which outlasts the pod. It is made if need be:
  bool runner_makes_own_dir = false;  ///< by the runner, or else with the owner's rights.

  std::vector<Listener> listeners;
  std::vector<Source> sources;
  Containers containers;
  std::optional<Probes> probes;
};
DROVER_RECORD(Setup, (), private_dir, runner_path, time_limit, own_dir, runner_makes_own_dir,
              listeners, sources, containers, probes)

}  // namespace drover::protocol
