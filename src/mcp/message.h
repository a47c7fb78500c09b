#pragma once

// JSON-RPC, as far as MCP uses it.

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace drover::mcp {

enum class Fault {
  not_json = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  header_mismatch = -32020,
  unsupported_version = -32022,
};

struct Message {
  Value id;            ///< Null if it wants no reply.
  std::string method;  ///< Empty if it is itself a reply.
  Value params;

  [[nodiscard]] bool wants_reply() const { return id.kind != Value::Kind::null; }
};

struct Answer {
  int status = 200;  ///< For HTTP.
  Value body;
};

/// What is no message gets the answer that says why.
tl::expected<Message, Answer> read_message(std::string_view text);

Answer result_for(const Value& id, Value result);

/// `id` is null if none could be read.
Answer refusal_for(const Value& id, int status, Fault fault, std::string_view text,
                   Value data = {});

/// For a message over limits::request_body.
Answer refusal_of_size();

}  // namespace drover::mcp
