#pragma once

#include "protocol/containers.h"

namespace drover::runner::containers {

/// Why `image`, as the user wrote it, did not arrive, and what to do, from what podman, Docker,
/// Apptainer or enroot said. It tells apart a wrong key, a missing key, an unknown image or tag, a
/// registry out of reach and a full disk, and has none of the pod's passwords in it.
Failure explain_pull_failure(const protocol::Containers& containers, std::string_view image,
                             std::string_view errors);

/// Whether the registry said only that it will not give the image. NGC says that of a wrong key
/// too, so only a login of its own can tell.
bool is_denial(std::string_view image, std::string_view errors);

/// The line of a program's errors that says most, without its prefixes.
std::string gist_of(std::string_view errors);

}  // namespace drover::runner::containers
