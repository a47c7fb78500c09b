#pragma once

#include "runner/containers/frontend.h"

namespace drover::runner::containers {

/// podman or Docker as the runtime of a pod's own containers; null if `frontend` is.
std::unique_ptr<Runtime> make_runtime(const protocol::Launch& launch,
                                      std::unique_ptr<Frontend> frontend);

}  // namespace drover::runner::containers
