#include "cli/completion/bash_line.h"

#include "base/text.h"

namespace drover::cli::completion {
namespace {

constexpr bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

constexpr std::string_view escaped_in_double_quotes = "$`\"\\";

}  // namespace

BashLine read_bash_line(std::string_view text) {
  BashLine line{{""}};
  bool is_in_word = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (line.open_quote == 0 && is_one_of(letter, " \t\n")) {
      if (std::exchange(is_in_word, false)) line.words.emplace_back();
      continue;
    }
    is_in_word = true;
    if (letter == '\\' && line.open_quote != '\'') {
      if (++i == text.size()) break;
      if (line.open_quote == '"' && !is_one_of(text[i], escaped_in_double_quotes)) {
        line.words.back() += letter;
      }
      line.words.back() += text[i];
    } else if (letter == line.open_quote) {
      line.open_quote = 0;
    } else if (line.open_quote == 0 && is_one_of(letter, "'\"")) {
      line.open_quote = letter;
    } else {
      line.words.back() += letter;
    }
  }
  return line;
}

std::string quoted_for_bash(std::string_view text, char open_quote) {
  std::string typed;
  for (const char letter : text) {
    // In double quotes a backslash would stop the history's ! and stay.
    if ((open_quote == '\'' && letter == '\'') || (open_quote == '"' && letter == '!')) {
      typed += formatted("{0}\\{1}{0}", open_quote, letter);
      continue;
    }
    if ((open_quote == '"' && is_one_of(letter, escaped_in_double_quotes)) ||
        (open_quote == 0 && is_one_of(letter, " !\"#$&'()*;<>?[\\]^`{|}~"))) {
      typed += '\\';
    }
    typed += letter;
  }
  // Readline closes the quote unless the word ends with one, as this does without closing it.
  if (open_quote != 0 && typed.ends_with(open_quote)) typed += open_quote;
  return typed;
}

}  // namespace drover::cli::completion
