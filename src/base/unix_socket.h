#pragma once

#include <string>

#include "base/fd.h"
#include "base/result.h"

namespace drover {

/// Stream sockets at a path of any length. Listening replaces a socket that is already there.
Result<Fd> listen_unix(const std::string& path);
Result<Fd> connect_unix(const std::string& path);

}  // namespace drover
