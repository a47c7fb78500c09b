#pragma once

#include "engines/engine.h"
#include "model/home.h"
#include "os/account.h"
#include "os/spawner.h"

namespace drover::engines::slurm {

/// Runs each attempt as one job of the Slurm cluster whose commands this machine has. It calls none
/// of them while it has neither a pool nor a job. `runner_program` is the runner's executable. The
/// spawner and the accounts must outlive the engine.
std::unique_ptr<Engine> make_slurm_engine(const Home& home, std::string_view runner_program,
                                          const os::Spawner& spawner, os::Accounts& accounts);

}  // namespace drover::engines::slurm
