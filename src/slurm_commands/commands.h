#pragma once

// Slurm's commands, as clients of the API. Each takes the words after its name, prints as Slurm's
// does, and returns its exit status.

#include <optional>
#include <string>
#include <vector>

namespace drover::slurm_commands {

using Words = std::vector<std::string>;

int sbatch(const Words& words);
int srun(const Words& words);
int salloc(const Words& words);
int squeue(const Words& words);
int sacct(const Words& words);
int scancel(const Words& words);
int sinfo(const Words& words);
int scontrol(const Words& words);
int sshare(const Words& words);
int sacctmgr(const Words& words);

/// Runs the command that the program's own name or its first argument names, if either does.
std::optional<int> run(int argc, char** argv);

}  // namespace drover::slurm_commands
