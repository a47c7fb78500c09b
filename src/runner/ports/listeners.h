#pragma once

// Whose are the ports of this node. Pods share its network with every other account.

#include <cstdint>
#include <optional>
#include <string_view>

namespace drover::runner::ports {

/// The uid of the listener that a connection to that port on the loopback of `family` would reach.
std::optional<std::uint32_t> owner_of_listener(int family, std::uint16_t port);

/// Whether it is neither root, nor this process's account, nor one of the subordinate ids that the
/// account's containers use.
bool is_stranger(std::uint32_t uid, std::string_view own_name);

}  // namespace drover::runner::ports
