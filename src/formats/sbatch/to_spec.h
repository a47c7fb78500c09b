#pragma once

#include "formats/sbatch/options.h"
#include "formats/spec_file.h"

namespace drover::formats::sbatch {

/// Fills in the spec, its lines and the warnings of `file` from options. Errors and warnings carry
/// the option's line, but no file name.
Result<> apply_options(const Options& options, const Surroundings& surroundings, SpecFile& file);

/// The part of that which sizes the job: nodes, tasks, CPUs, GPUs and memory.
Result<> apply_resource_options(const Options& options, SpecFile& file);

/// The part that reads --export: what is passed on into `origin.env`, what is set into `env`.
void apply_export(const Options& options, const Environment& callers, SpecFile& file);

/// The part that keeps what a real Slurm is to see, in `batch.request` and `slurmOptions`. It comes
/// after the job is sized.
void keep_for_slurm(const Options& options, SpecFile& file);

/// Whether the option goes to `slurmOptions`: it is not of size, and Drover leaves it to Slurm.
bool is_passed_on(const OptionKind& kind);

/// Notes that `option` gave a field such as "resources.gpus".
void note_source(SpecFile& file, std::string_view field, const Option& option);

void warn(SpecFile& file, const Option& option, std::string message, std::string hint = {});

/// The same, of what is not true on a Slurm pool.
void warn_locally(SpecFile& file, const Option& option, std::string message, std::string hint = {});

}  // namespace drover::formats::sbatch
