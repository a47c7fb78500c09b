#pragma once

#include "engines/engine.h"
#include "engines/local/machine.h"
#include "model/home.h"
#include "os/account.h"
#include "os/spawner.h"

namespace drover::engines::local {

/// Runs pods on this machine, each under a runner that outlives the server. `runner_program` is the
/// runner's executable. The spawner and the accounts must outlive the engine.
Result<std::unique_ptr<Engine>> make_local_engine(Home home, Machine machine,
                                                  std::string_view runner_program,
                                                  const os::Spawner& spawner,
                                                  os::Accounts& accounts);

}  // namespace drover::engines::local
