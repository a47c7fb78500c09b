#pragma once

#include "model/spec.h"

namespace drover::sweep {

/// Variables that belong to the system, a shell, an interpreter or Drover.
bool is_reserved_name(std::string_view name);

/// The part of `check` that follows values into templates and commands. Gives its warnings.
Result<std::vector<std::string>> check_templates(const WorkloadSpec& spec, const SweepSpec& sweep);

}  // namespace drover::sweep
