#pragma once

#include <string>

#include "base/result.h"

namespace drover::os {

/// The path of OpenSSH's server on this machine: `given`, or one of the usual if that is empty.
Result<std::string> find_sshd(const std::string& given);

/// Since version 9.8 it is several programs. These lines of its configuration lead to them, if they
/// were unpacked or copied with it, and so are not where it expects them.
std::string settings_for_parts_of(const std::string& sshd);

}  // namespace drover::os
