#pragma once

// Where a pod's images come from, and with which keys, under any runtime.

#include "protocol/messages.h"
#include "protocol/registries.h"

namespace drover::runner::containers {

/// Takes the registry that is asked.
bool is_insecure(const protocol::Containers& containers, std::string_view registry);

/// The private directory's `docker`, for DOCKER_CONFIG.
std::string credentials_directory(const protocol::Launch& launch);

/// Its config.json, in Docker's format: for REGISTRY_AUTH_FILE and --authfile too.
std::string credentials_file(const protocol::Launch& launch);

/// Makes that file, for the owner alone, unless it is there: the owner's own logins with podman and
/// Docker, and over them the pod's, each under the registry that is asked.
Result<> write_credentials(const protocol::Launch& launch);

}  // namespace drover::runner::containers
