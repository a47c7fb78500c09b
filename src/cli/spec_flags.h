#pragma once

#include "base/time.h"
#include "base/value.h"
#include "cli/command.h"

namespace drover::cli {

/// The flags that fill a spec's fields.
std::vector<Flag> spec_flags();

/// What those flags say, as a merge patch of a spec. A bad value is wrong usage.
Result<Value> patch_from_flags(Invocation& invocation, TimePoint now);

/// The flag that gave a field such as "env.A" or "dependsOn[1].workload", if one did.
std::optional<std::string_view> flag_that_gave(std::string_view field,
                                               const Invocation& invocation);

}  // namespace drover::cli
