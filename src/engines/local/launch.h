#pragma once

#include "engines/engine.h"
#include "engines/local/machine.h"
#include "model/home.h"
#include "os/account.h"
#include "protocol/messages.h"

namespace drover::engines::local {

/// What a runner needs to start a pod on this machine, which is divided into `nodes`.
protocol::Launch launch_for(const PodRequest& request, const os::Account& owner,
                            const Machine& machine, const std::vector<Node>& nodes,
                            const Home& home);

/// A runner's account of its pod, which must have a claim, in the engine interface's terms.
Observation observation_of(const protocol::State& state);

}  // namespace drover::engines::local
