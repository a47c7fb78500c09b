#pragma once

// What Slurm's commands mean by what they say when they fail.

#include "os/program.h"

namespace drover::engines::slurm {

/// What sbatch says before it waits for room in the controller's table of jobs.
inline constexpr std::string_view sbatch_retries = "sleeping and retrying";

bool tells_of_no_answer(std::string_view errors);

/// In Slurm's words, and of the kind that client.h describes.
Error refusal_of(std::string_view command, const os::ProgramEnd& end);

/// The outcome of scancel or scontrol for several jobs. Those that have ended or gone do not count.
Result<> outcome_for_jobs(std::string_view command, const os::ProgramEnd& end);

/// Whether a job that was turned down in these words would have been left to wait by sbatch.
bool tells_of_waiting(std::string_view words);

/// Whether no nodes would do. A trial says so too if they are only out of service.
bool tells_of_no_such_nodes(std::string_view words);

}  // namespace drover::engines::slurm
