#pragma once

#include <string>
#include <vector>

#include "client/address.h"

namespace drover::client::ssh {

/// The files of the connection to one host, in a directory that only this account can enter.
struct Places {
  std::string master;   ///< Short and plain enough for ssh's ControlPath.
  std::string carrier;  ///< Its socket.
  std::string lock;     ///< Held while either is started.

  static Result<Places> of(const SshTarget& target);
};

struct OpenSockets {
  std::vector<std::string> masters;
  std::vector<std::string> carriers;
};

/// Those of every host, whether or not anything still listens on them.
OpenSockets find_sockets();

}  // namespace drover::client::ssh
