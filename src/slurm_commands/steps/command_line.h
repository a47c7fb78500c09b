#pragma once

// The options of srun and salloc: most of sbatch's, and some of their own.

#include "formats/sbatch/options.h"
#include "model/spec.h"
#include "slurm_commands/arguments.h"
#include "slurm_commands/messages.h"

namespace drover::slurm_commands::steps {

inline constexpr int bad_syntax = 255;

/// For "srun" or "salloc".
std::vector<Option> option_table(std::string_view command);

/// `typed`, after the options that the command's input variables stand for. Those that make sense
/// only for a new job are left out unless it `allocates`.
Arguments with_variables(std::string_view command, const Arguments& typed,
                         const Environment& variables, bool allocates);

/// Those of `given` that describe a job, as sbatch's.
Result<formats::sbatch::Options> job_options(const Arguments& given);

/// Names those that have no effect. Where the command `allocates`, the submission names the job's.
void warn_of_idle_options(const Arguments& given, bool allocates, const Messages& messages);

/// The refusal of an option's value.
Failure bad_value(std::string_view name, std::string_view value, std::string hint);

/// --immediate, if it was given.
Result<std::optional<Duration>> patience_of(const Arguments& given);

/// Prints such a refusal, or one by sbatch's readers, in Slurm's words, and gives its exit status.
int refuse_options(const Error& cause, const Arguments& given, const Messages& messages);

}  // namespace drover::slurm_commands::steps
