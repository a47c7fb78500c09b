#pragma once

// The scripts for each shell, and the answers that they ask for. A script holds no command's name,
// so it outlasts an upgrade.

#include <optional>

#include "cli/help.h"

namespace drover::cli::completion {

/// What a script runs: `drover __complete words WORD...`, or `drover __complete bash LINE PIECE`
/// with the piece of the line that readline will replace.
inline constexpr std::string_view request_word = "__complete";

std::optional<std::string_view> script_for(std::string_view shell);

/// Prints "words", "stems" or "files" on a line, and then a candidate on each. But for bash, a tab
/// and a description follow it. If the server is slow, the process ends with nothing printed.
Result<> answer(const std::vector<Section>& sections, std::vector<std::string> request);

}  // namespace drover::cli::completion
