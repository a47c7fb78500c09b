#pragma once

#include "control/admission.h"

namespace drover::control {

/// Another scheduler's queue may be a queue or a project here. If it is neither, the default one
/// is taken with a warning, unless that could charge the wrong project.
void settle_queue_labels(WorkloadSpec& spec, const Owner& owner, const Config& config,
                         const Organization& organization, std::vector<std::string>& warnings);

}  // namespace drover::control
