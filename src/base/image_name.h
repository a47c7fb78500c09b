#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

inline constexpr std::string_view docker_hub = "docker.io";

/// An image in a registry.
struct ImageName {
  std::string registry;    ///< A host, and its port if it has one.
  std::string repository;  ///< On Docker Hub, "ubuntu" is "library/ubuntu".
  std::string tag;         ///< "latest" if it has neither this nor a digest.
  std::string digest;

  /// In full, so that no runtime searches or asks. With a digest it has no tag.
  [[nodiscard]] std::string text() const;
};

/// Whether it begins with /, ./ or ../, or ends in .sif, .simg or .sqsh.
bool is_image_file(std::string_view image);

/// A name with no registry means Docker Hub. "docker://" may come first.
Result<ImageName> parse_image_name(std::string_view image);

/// Whether it is a host, with or without a port.
bool is_registry_name(std::string_view text);

/// In lower case, and `docker_hub` for any of that one's names.
std::string canonical_registry(std::string_view registry);

}  // namespace drover
