#pragma once

#include "protocol/pull_failure.h"

namespace drover::runner::containers {

/// Why `image`, as the user wrote it, did not arrive, and what to do, from what podman, Docker,
/// Apptainer or enroot said. It has none of the pod's passwords in it.
Failure explain_pull_failure(const protocol::Containers& containers, std::string_view image,
                             std::string_view errors);

using protocol::gist_of;
using protocol::is_denial;

}  // namespace drover::runner::containers
