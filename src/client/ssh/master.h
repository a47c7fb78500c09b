#pragma once

// ssh's master connection, which asks for passwords and codes once and then stays.

#include "client/address.h"
#include "client/ssh/launch.h"

namespace drover::client::ssh {

/// Sees to it that a master runs: the person's own if their settings keep one, else one at
/// `own_socket`. Returns the arguments that make ssh use it, up to and with the host.
///
/// With `aloud`, ssh writes to the terminal as it usually does. An error is Unavailable only if
/// trying again costs the person no prompt and no failed sign-in.
Result<Words> ensure_master(const SshTarget& target, const std::string& own_socket, bool aloud);

/// Whether one was running there.
bool stop_master(const std::string& socket);

/// Whether ssh says that it could not sign in, as opposed to not reaching the host.
bool is_refusal(std::string_view messages);

/// The last few lines of a program's messages, as ": ..." to end a sentence with; or nothing.
std::string last_words(std::string_view messages);

}  // namespace drover::client::ssh
