#pragma once

#include <string_view>

#include "client/address.h"

namespace drover::client::ssh {

inline constexpr std::string_view scheme = "ssh://";

/// Reads "ssh://[USER@]HOST[:PORT][/HOME]". `program` is taken from DROVER_REMOTE_PROGRAM.
Result<SshTarget> parse_target(std::string_view url);

/// The command for the account's shell on the host, which finds `drover` and runs its relay.
std::string relay_command(const SshTarget& target);

}  // namespace drover::client::ssh
