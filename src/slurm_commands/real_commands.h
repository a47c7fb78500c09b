#pragma once

#include <optional>
#include <string_view>

namespace drover::slurm_commands {

/// Inside a real Slurm allocation, becomes the real command of that name, with the same arguments.
/// It returns nothing anywhere else, and an exit status if the command cannot be run.
std::optional<int> give_way_to_slurm(std::string_view name, char** argv);

}  // namespace drover::slurm_commands
