#pragma once

// MCP's methods, in both of its generations. No request depends on an earlier one: it is of the
// newer generation if its `_meta` says so.

#include <functional>
#include <optional>

#include "mcp/message.h"

namespace drover::client {
class Client;
}

namespace drover::mcp {

inline constexpr std::string_view call_method = "tools/call";

/// Gives a client with the caller's credentials. Only the call of a tool asks for one.
using Connect = std::function<Result<client::Client*>()>;

/// The version in its `_meta`, or null.
const Value* version_claimed_by(const Message& request);

/// Whether clients of that known version begin with `initialize`.
bool has_handshake(std::string_view version);

/// `stated_version` is what its transport says of it, if anything.
Answer answer_request(const Message& request, const Connect& connect,
                      const std::optional<std::string>& stated_version = {});

}  // namespace drover::mcp
