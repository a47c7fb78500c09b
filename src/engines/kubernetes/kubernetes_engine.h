#pragma once

#include "engines/engine.h"
#include "model/home.h"
#include "os/spawner.h"

namespace drover::engines::kubernetes {

/// Runs each attempt as Jobs, or a replica as a Deployment. It does nothing until it has a pool.
std::unique_ptr<Engine> make_kubernetes_engine(const Home& home, std::string_view runner_program,
                                               const os::Spawner& spawner);

}  // namespace drover::engines::kubernetes
