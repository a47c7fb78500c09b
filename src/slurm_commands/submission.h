#pragma once

// From options to a submitted workload, for sbatch, srun and salloc.

#include "client/client.h"
#include "formats/sbatch/options.h"
#include "formats/spec_file.h"
#include "slurm_commands/messages.h"

namespace drover::slurm_commands {

/// A job on its way to the server.
struct JobDraft {
  formats::sbatch::Options options;

  /// The caller gives its spec a name, which --job-name replaces, and a script or a command.
  formats::SpecFile file;

  /// Whether all its pools are Slurm's. The first call asks the server.
  bool goes_to_slurm();
  std::optional<bool> is_for_slurm;
};

/// `error` with the script's name, if it is about one of its lines.
Error placed_in(const formats::SpecFile& file, Error error);

/// Fills in the rest of the spec from the options and this process's environment. Its output goes
/// to slurm-%j.out unless the caller clears `streams` afterwards.
Result<> apply_options(JobDraft& draft);

/// Drops the warnings and the refusal of its file that are not true where the draft is going.
void suit_to_pool(JobDraft& draft);

/// Prints the draft's warnings, checks it, and connects. On the server's machine the job gets this
/// process's directory, environment and umask.
Result<client::Client> prepare_job(JobDraft& draft, const Messages& messages);

/// Submits what was prepared, and prints the server's warnings.
Result<client::WorkloadReply> submit_job(client::Client& client, const JobDraft& draft,
                                         const Messages& messages);

/// For --test-only: prints when what was prepared would start.
Result<> try_job(client::Client& client, const JobDraft& draft, const Messages& messages);

/// Slurm prints this one without the command's name.
inline constexpr std::string_view test_only_lead = "allocation failure: ";

/// Prints a failure of any of these in Slurm's words, and gives Slurm's exit status. `lead` comes
/// before the server's refusals, as in "error: Unable to allocate resources: ".
int refuse_job(const Error& cause, const JobDraft& draft, const Messages& messages,
               std::string_view lead);

}  // namespace drover::slurm_commands
