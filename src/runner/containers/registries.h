#pragma once

// Where a pod's images come from, and with which keys, under any runtime.

#include "base/image_name.h"
#include "protocol/messages.h"

namespace drover::runner::containers {

/// The mirror of a registry, or else the registry itself.
std::string registry_to_ask(const protocol::Containers& containers, std::string_view registry);

/// An image that is no file, with `registry_to_ask` in place of its registry.
Result<ImageName> name_to_pull(const protocol::Containers& containers, std::string_view image);

// Each of these takes the registry that is asked.
bool is_insecure(const protocol::Containers& containers, std::string_view registry);
const protocol::Login* login_for(const protocol::Containers& containers, std::string_view registry);

/// The private directory's `docker`, for DOCKER_CONFIG.
std::string credentials_directory(const protocol::Launch& launch);

/// Its config.json, in Docker's format: for REGISTRY_AUTH_FILE and --authfile too.
std::string credentials_file(const protocol::Launch& launch);

/// Makes that file, for the owner alone, unless it is there: the owner's own logins with podman and
/// Docker, and over them the pod's, each under the registry that is asked.
Result<> write_credentials(const protocol::Launch& launch);

}  // namespace drover::runner::containers
