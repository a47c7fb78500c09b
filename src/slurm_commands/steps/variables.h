#pragma once

// Reading the variables of this process and of a job.

#include "formats/origin.h"
#include "slurm_commands/steps/layout.h"

namespace drover::slurm_commands::steps {

/// Empty if it is not set.
std::string text_of(const Environment& variables, const std::string& name);
std::optional<std::int64_t> number_of(const Environment& variables, const std::string& name);

/// From the variables of one of its pods.
Result<std::vector<JobNode>> nodes_of_job(const Environment& variables);

/// Adds a job's variables, in place of those of any other job. The caller's DROVER_HOME stays.
void adopt_variables(const Environment& job, Environment& variables);

/// Puts the commands that a job finds on its PATH first, if `variables` has a PATH without them.
void add_commands_to_path(const std::string& home, Environment& variables);

/// "0,2,3".
std::string with_commas(const std::vector<int>& numbers);

/// Replaces this process, looking for the program on the PATH of `variables` if they have one.
/// Returns errno.
int execute(std::vector<std::string> arguments, const Environment& variables);

}  // namespace drover::slurm_commands::steps
