#pragma once

// What the programs that pull images say when they fail, on a node or in a cluster's events.

#include <span>

#include "base/image_name.h"
#include "protocol/containers.h"

namespace drover::protocol {

struct FailedPull {
  std::string_view image;
  std::string_view errors;
  std::string asked;              ///< Its registry, or that one's mirror.
  const Login* login = nullptr;   ///< That was used there.
  std::span<const Login> logins;  ///< Whose passwords must not be shown.
};

/// Empty for an image that is a file.
ImageName name_of_pulled(std::string_view image);

/// Why it did not arrive, and what to do. It tells apart a wrong key, a missing key, an unknown
/// image or tag, a registry out of reach and a full disk.
Failure explain_pull_failure(const FailedPull& pull);

/// Whether the same pull may work later, though nobody mends anything of the workload's.
bool may_pass(std::string_view image, std::string_view errors);

/// Whether the registry said only that it will not give the image. NGC says that of a wrong key
/// too, so only a login of its own can tell.
bool is_denial(std::string_view image, std::string_view errors);

/// The line of a program's errors that says most, without its prefixes.
std::string gist_of(std::string_view errors);

}  // namespace drover::protocol
