#pragma once

#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::runner::runs {

/// Removes from the launch's `work_dir` all that its `outputs` do not match, but for the copy of
/// its log. It follows no link and enters no other mount.
void prune(const protocol::Launch& launch, std::vector<std::string>& warnings);

}  // namespace drover::runner::runs
