#pragma once

#include "os/spawner.h"

namespace drover::os {

/// Makes `path` a directory for `owner` alone, and its parent too if that is missing. Where root
/// has no rights, as on NFS, the owner makes it. One that is somebody else's, or a link, is
/// refused.
Result<> ensure_own_directory(const Spawner& spawner, const Identity& owner,
                              const std::string& path);

}  // namespace drover::os
