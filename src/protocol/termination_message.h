#pragma once

// An Exit as a Kubernetes container's termination message: a line of JSON, the number of results,
// and a line for each. A kubelet may cut off any part of its end, and the number shows that.

#include <optional>
#include <string>
#include <string_view>

#include "protocol/messages.h"

namespace drover::protocol::kubernetes {

/// Of a longer file, a kubelet would take the end.
inline constexpr std::size_t longest_termination_message = 4096;

std::string termination_message_of(Exit exit);

/// With a warning if results were cut off. Its workload could have written all of it.
std::optional<Exit> exit_in_termination_message(std::string_view message);

}  // namespace drover::protocol::kubernetes
