#pragma once

#include "client/client.h"

namespace drover::client {

/// As Client::connect, but it goes by ssh only over a connection that is open already. So nobody is
/// asked for a password, and no host counts a sign-in.
Result<Client> connect_unprompted();

}  // namespace drover::client
