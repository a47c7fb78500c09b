#pragma once

// Other shells split a line and quote what is offered. Bash leaves both to the program.

#include <string>
#include <string_view>
#include <vector>

namespace drover::cli::completion {

struct BashLine {
  std::vector<std::string> words;  ///< Without quotes, and not expanded. There is at least one.
  char open_quote = 0;
};

/// A command up to the cursor.
BashLine read_bash_line(std::string_view text);

/// `text` as it must be typed after `open_quote`, or outside quotes if that is 0, to stay text.
std::string quoted_for_bash(std::string_view text, char open_quote);

}  // namespace drover::cli::completion
