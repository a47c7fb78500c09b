#pragma once

// Programs of the node, such as podman or git, as the runner's children run them.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::runner {

/// The value of a variable among "NAME=value" entries.
std::optional<std::string> value_in(const std::vector<std::string>& environment,
                                    std::string_view name);

/// Sets it there, in place of any earlier value.
void set_variable(std::vector<std::string>& environment, std::string_view name,
                  std::string_view value);

/// Its path: on the runner's own PATH, in the system's directories, or else on the pod's PATH.
std::optional<std::string> find_tool(const protocol::Launch& launch, std::string_view name);

/// The owner's HOME and name, that PATH, proxies and certificates, and messages in English. It has
/// none of the workload's secrets.
std::vector<std::string> tool_environment(const protocol::Launch& launch);

struct ToolEnd {
  int exit_code = 0;
  std::string output;
  std::string errors;  ///< The last 64 KiB.
};

struct ToolCall {
  std::vector<std::string> arguments;  ///< The first is a path.
  std::vector<std::string> environment;
  std::string input;
  std::function<void(std::string_view)> on_line;  ///< Of either stream; \r ends a line too.
};

/// Waits for the program, but not for any that it leaves behind. An error means that it could not
/// be started.
Result<ToolEnd> run_tool(ToolCall call);

}  // namespace drover::runner
