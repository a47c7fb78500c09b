#pragma once

// From a file, flags and an argument vector to what the API takes.

#include "cli/command.h"
#include "formats/origin.h"
#include "formats/spec_file.h"

namespace drover::cli {

/// The file, if any, that a request was made from.
struct Source {
  std::optional<formats::SpecFile> file;

  /// What relative inputs are relative to; empty for the current directory.
  std::string input_directory;

  [[nodiscard]] bool is_manifest() const { return file && file->is_manifest; }

  /// Points `error` at the flag or the file's line that gave its field.
  [[nodiscard]] Failure blame(Error error, const Invocation& invocation) const;
};

struct SpecDraft : Source {
  WorkloadSpec spec;
  bool is_job_script = false;
  bool has_type = false;  ///< Whether one was given, which `spec` cannot show.
};

struct PatchDraft : Source {
  Value patch;
};

// For the value of --file, in which "-" is the standard input.
std::string name_of_file(const std::string& path);
Result<std::string> read_file(const std::string& path);
Result<std::string> read_file_within(const std::string& path, Bytes limit, std::string_view hint);

/// The valid spec that the flags make of a `saved` one, of the file at `path`, or else of nothing.
/// With `has_slurm_pool`, as Surroundings has it, the file may come with a `local_refusal`.
Result<SpecDraft> draft_spec(Invocation& invocation, const std::string& path,
                             const std::function<bool()>& has_slurm_pool = {},
                             const WorkloadSpec* saved = nullptr);

/// The same for each workload of a file that may have several.
Result<std::vector<SpecDraft>> draft_specs(Invocation& invocation, const std::string& path,
                                           const std::function<bool()>& has_slurm_pool = {});

/// The merge patch of --file and the flags.
Result<PatchDraft> draft_patch(Invocation& invocation,
                               const std::function<bool()>& has_slurm_pool = {});

/// Makes the argument vector the patch's command, or a script's arguments.
void set_argument_vector(Value& patch, const std::vector<std::string>& words, bool is_script);

/// On the server's machine and with no inputs, a workload gets the caller's directory, environment
/// and umask. Anywhere else, or from a manifest, it gets none of them.
Result<> settle_origin(SpecDraft& draft, bool on_this_machine);

using formats::absolute_path;

}  // namespace drover::cli
