#pragma once

#include "base/encoding.h"
#include "formats/spec_file.h"

namespace drover::formats {

/// Reads a script that begins with #!. Errors and warnings carry lines, but no file name.
Result<SpecFile> read_job_script(std::string_view name, const DecodedText& script,
                                 const Surroundings& surroundings);

}  // namespace drover::formats
