#pragma once

// The far ends of `sftp` and `scp`, on the standard streams. OpenSSH's own are linked against the
// node's libraries, so they could not run in a container, whose files are the ones that count.

#include <string>
#include <vector>

#include "base/result.h"

namespace drover::runner::ports {

/// Version 3 of SFTP, with those of OpenSSH's extensions that its client needs for a command.
Result<int> serve_sftp();

/// The old protocol. The arguments are those that a client gives to `scp` at the far end.
Result<int> serve_scp(const std::vector<std::string>& arguments);

}  // namespace drover::runner::ports
