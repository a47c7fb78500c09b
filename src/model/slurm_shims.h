#pragma once

// How the server tells Drover's own sbatch, squeue and the rest from Slurm's, whatever file or
// script leads to them.

#include <string_view>

namespace drover {

/// Set for a command that is meant to be Slurm's.
inline constexpr const char* calls_slurm_variable = "DROVER_CALLS_SLURM";

/// Drover's then say this on standard error, and exit with this status.
inline constexpr std::string_view not_slurm_message =
    "drover: this command is not Slurm's own, and DROVER_CALLS_SLURM is set\n";
inline constexpr int not_slurm_status = 86;

}  // namespace drover
