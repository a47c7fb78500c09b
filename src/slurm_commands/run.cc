#include <algorithm>
#include <array>
#include <cstdlib>

#include "model/slurm_job.h"
#include "model/slurm_shims.h"
#include "os/file.h"
#include "slurm_commands/commands.h"
#include "slurm_commands/real_commands.h"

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
    if (std::getenv(calls_slurm_variable) != nullptr) {
      (void)os::write_all(STDERR_FILENO, not_slurm_message);
      return not_slurm_status;
    }
    if (const auto status = at == 0 ? give_way_to_slurm(name, argv) : std::nullopt) return status;
    const auto number = static_cast<std::size_t>(found - slurm_command_names.begin());
    return commands.at(number)({argv + at + 1, argv + argc});
  }
  return std::nullopt;
}

}  // namespace drover::slurm_commands
