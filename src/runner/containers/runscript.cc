#include "runner/containers/runscript.h"

#include <optional>
#include <utility>

namespace drover::runner::containers {
namespace {

using Words = std::vector<std::string>;

/// Takes one word off the front, with its quotes read as a shell reads them and nothing expanded.
std::string take_word(std::string_view& text) {
  constexpr std::string_view escapable = "\"\\$`";
  std::string word;
  char open = 0;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (open == 0 && (c == ' ' || c == '\n')) break;
    const bool escapes = c == '\\' && open != '\'' && !text.empty() &&
                         (open == 0 || escapable.find(text.front()) != std::string_view::npos);
    if (escapes) {
      word += text.front();
      text.remove_prefix(1);
    } else if (open != 0 && c == open) {
      open = 0;
    } else if (open == 0 && (c == '\'' || c == '"')) {
      open = c;
    } else {
      word += c;
    }
  }
  return word;
}

/// Takes a line such as NAME='"one" "two"' off the front.
std::optional<Words> take_list(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return std::nullopt;
  text.remove_prefix(start.size());
  const std::string value = take_word(text);
  Words words;
  for (std::string_view rest = value; !rest.empty();) words.push_back(take_word(rest));
  return words;
}

}  // namespace

Words entry_point_in(std::string_view runscript, const Words& arguments) {
  if (runscript.empty()) return {};
  auto entry = take_list(runscript, "#!/bin/sh\nOCI_ENTRYPOINT=");
  auto command = take_list(runscript, "OCI_CMD=");
  if (!entry || !command) {
    entry = Words{std::string(runscript_path)};
    command = Words{};
  }
  const Words& rest = arguments.empty() ? *command : arguments;
  entry->insert(entry->end(), rest.begin(), rest.end());
  return std::move(*entry);
}

}  // namespace drover::runner::containers
