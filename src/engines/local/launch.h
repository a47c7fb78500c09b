#pragma once

#include "engines/engine.h"
#include "engines/local/attempt_directories.h"
#include "engines/local/machine.h"
#include "engines/pod_launch.h"
#include "model/home.h"
#include "os/account.h"
#include "protocol/messages.h"

namespace drover::engines::local {

/// This machine, and the nodes that it is divided into.
struct Site {
  const Home& home;
  const Machine& machine;
  const std::vector<Node>& nodes;
  std::string runner_path;  ///< For a pod that has a set-up.
};

/// What the runners need to start an attempt's pods, by rank. `plan` is null if it needs none.
std::vector<protocol::Launch> launches_for(const PodRequest& request, std::vector<Member> members,
                                           const os::Account& owner, const Plan* plan,
                                           const Site& site);

}  // namespace drover::engines::local
