#pragma once

#include "model/home.h"

namespace drover::engines::local {

/// Fills Home::commands with this program under its own name and those of Slurm's commands. It is
/// a link, or a copy if the accounts that jobs run under could not reach the original.
Result<> install_job_commands(const Home& home);

}  // namespace drover::engines::local
