#include "formats/manifest/expansion.h"

#include <utility>

namespace drover::formats::manifest {

std::string escaped(std::string_view literal) {
  std::string text;
  for (std::size_t i = 0; i < literal.size(); ++i) {
    text += literal[i];
    const bool could_begin_more =
        i + 1 == literal.size() || literal[i + 1] == '$' || literal[i + 1] == '(';
    if (literal[i] == '$' && could_begin_more) text += '$';
  }
  return text;
}

std::string substituted(std::string_view text, const Substitute& substitute, std::size_t longest) {
  std::string result;
  std::string literal;
  const auto last_close = text.rfind(')');
  for (std::size_t i = 0; i < text.size() && result.size() <= longest; ++i) {
    const std::string_view rest = text.substr(i);
    if (!rest.starts_with("$(") || last_close == std::string_view::npos || last_close < i) {
      literal += text[i];
      if (rest.starts_with("$$")) ++i;
      continue;
    }
    const std::size_t close = rest.find(')');
    result += escaped(std::exchange(literal, {}));
    result += substitute(std::string(rest.substr(2, close - 2)))
                  .value_or(std::string(rest.substr(0, close + 1)));
    i += close;
  }
  return result + escaped(literal);
}

bool needs_expansion(std::string_view text) {
  return text.find("$(") != std::string_view::npos || text.find("$$") != std::string_view::npos;
}

}  // namespace drover::formats::manifest
