#pragma once

// Which registry a pod's images are asked of, and with which keys.

#include "base/image_name.h"
#include "base/value.h"
#include "protocol/containers.h"

namespace drover::protocol {

/// The mirror of a registry, or else the registry itself.
std::string registry_to_ask(const Containers& containers, std::string_view registry);

/// An image that is no file, with `registry_to_ask` in place of its registry.
Result<ImageName> name_to_pull(const Containers& containers, std::string_view image);

/// Takes the registry that is asked.
const Login* login_for(const Containers& containers, std::string_view registry);

/// The logins as the `auths` of Docker's config.json, each under the registry that is asked.
Value auths_of(const Containers& containers);

/// A key in such a file may be a URL, or name only a part of its registry.
std::string registry_of_key(std::string_view key);

}  // namespace drover::protocol
