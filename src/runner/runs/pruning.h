#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/messages.h"

namespace drover::runner::runs {

inline constexpr std::string_view log_name = "process_output.log";

/// Whether something is mounted there. A bind mount may be of the same device.
bool is_mounted(int directory, const std::string& name);

/// Removes from the launch's `work_dir` all that its `outputs` do not match, but for the copy of
/// its log and what a kept link leads to. It removes nothing through a link, or in another mount.
void prune(const protocol::Launch& launch, std::vector<std::string>& warnings);

}  // namespace drover::runner::runs
