#pragma once

// Text as `expandVariables` reads it, in which $(NAME) is a variable's value and $$ is $.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace drover::formats::manifest {

/// What is expanded to `literal`, whatever follows it.
std::string escaped(std::string_view literal);

/// What stands for a name, itself still to be expanded; nothing to leave the reference.
using Substitute = std::function<std::optional<std::string>(const std::string& name)>;

/// `text` with those references replaced. It gives up once that is longer than `longest`.
std::string substituted(std::string_view text, const Substitute& substitute, std::size_t longest);

/// Whether expanding it could change it.
bool needs_expansion(std::string_view text);

}  // namespace drover::formats::manifest
