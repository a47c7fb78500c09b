#pragma once

// Finding the pod that a command or a connection is let into.

#include <string>

#include "api/call.h"

namespace drover::api {

/// A pod that is Running or Debugging.
struct EnteredPod {
  Run run;
  std::string key;  ///< The attempt's, as the engine knows it.
  std::size_t rank = 0;
};

/// Refuses a request that asks for no WebSocket. `command` is the CLI's for this route.
Result<> check_wants_websocket(const Call& call, std::string_view command);

/// The pod of the call's workload that `pod` names as for choose_pod; by default the first. It
/// waits some seconds for one that is Initializing, and otherwise refuses with how far that has
/// come. It does not ask whether the caller may enter: see check_may_reach_in.
Result<EnteredPod> find_pod_to_enter(Call& call, const std::string& pod);

}  // namespace drover::api
