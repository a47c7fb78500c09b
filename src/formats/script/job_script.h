#pragma once

#include "base/encoding.h"
#include "formats/sbatch/options.h"
#include "formats/spec_file.h"

namespace drover::formats {

// Errors and warnings carry lines, but no file name.

/// Reads a script that begins with #!.
Result<SpecFile> read_job_script(std::string_view name, const DecodedText& script,
                                 const Surroundings& surroundings);

/// The first half of that: puts the script in `file`, and gives the options of its directives and
/// then the `stronger` ones.
Result<sbatch::Options> scan_job_script(std::string_view name, const DecodedText& script,
                                        const sbatch::Options& stronger, SpecFile& file);

/// The second half: fills in the rest of `file`.
Result<> apply_script_options(const sbatch::Options& options, const Surroundings& surroundings,
                              SpecFile& file);

}  // namespace drover::formats
