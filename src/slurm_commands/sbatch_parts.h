#pragma once

// The parts of sbatch. Each is defined in the sbatch_*.cc file that its heading names.

#include "slurm_commands/commands.h"
#include "slurm_commands/submission.h"

namespace drover::slurm_commands {

// script

/// An exit status, after a refusal has been printed.
using Refusal = std::optional<int>;

/// Prints getopt's own words for the `words` that could not be read because of `cause`.
int refuse_words(const Words& words, const Error& cause, const Messages& messages);

/// The same for a directive of `script`, at the line of `cause`.
int refuse_directive(const std::string& script, const Error& cause, const Messages& messages);

/// Puts in the draft the script that the operands name, or that of --wrap or the standard input.
/// Its directives go before the options that the draft has.
Refusal read_script(const Words& operands, JobDraft& draft, const Messages& messages);

/// For --export-file, which takes the place of the whole environment.
Refusal read_export_file(JobDraft& draft, const Messages& messages);

// checks

/// Refuses a job for this machine that could not even start.
Result<> check_launch(JobDraft& draft);

// wait

/// Returns, when the job has ended, the exit status of --wait.
Result<int> wait_for_job(client::Client& client, const WorkloadReport& job,
                         const Messages& messages);

// help

std::string sbatch_help();
std::string sbatch_usage();

}  // namespace drover::slurm_commands
