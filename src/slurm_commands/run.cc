#include <algorithm>
#include <array>

#include "model/slurm_job.h"
#include "slurm_commands/commands.h"

namespace drover::slurm_commands {
namespace {

/// In the order of slurm_command_names.
constexpr std::array commands{sbatch,  srun,  salloc,   squeue, sacct,
                              scancel, sinfo, scontrol, sshare, sacctmgr};
static_assert(commands.size() == slurm_command_names.size());

}  // namespace

std::optional<int> run(int argc, char** argv) {
  for (int at = 0; at < std::min(argc, 2); ++at) {
    std::string_view name = argv[at];
    if (at == 0) name.remove_prefix(name.rfind('/') + 1);
    const auto* found = std::ranges::find(slurm_command_names, name);
    if (found == slurm_command_names.end()) continue;
    const auto number = static_cast<std::size_t>(found - slurm_command_names.begin());
    return commands.at(number)({argv + at + 1, argv + argc});
  }
  return std::nullopt;
}

}  // namespace drover::slurm_commands
