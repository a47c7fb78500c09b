#pragma once

#include "model/spec_check.h"

namespace drover::formats {

/// All of the report but its warnings. A sweep must have passed its check, or else still lack its
/// files, and then it has no preview.
SpecCheck report_on_spec(WorkloadSpec spec);

/// Whether its table or a template is as yet only a path.
bool lacks_sweep_files(const WorkloadSpec& spec);

}  // namespace drover::formats
