#include "cli/text_width.h"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "base/text.h"

namespace drover::cli {
namespace {

std::string_view first_character(std::string_view text) {
  return text.substr(0, std::max<std::size_t>(1, utf8_length(text)));
}

std::size_t width_of_character(std::string_view character) {
  if (character.size() == 1) return 1;
  unsigned code = static_cast<unsigned char>(character[0]) & (0x7fU >> character.size());
  for (const char c : character.substr(1)) code = code << 6U | (static_cast<unsigned>(c) & 0x3fU);
  // The text is UTF-8 whatever the user's locale says.
  static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

/// The longest beginning of `text` that fits.
std::string_view fitting(std::string_view text, std::size_t width) {
  std::size_t length = 0;
  while (length < text.size()) {
    const std::string_view character = first_character(text.substr(length));
    const std::size_t needed = width_of_character(character);
    if (needed > width) break;
    width -= needed;
    length += character.size();
  }
  return text.substr(0, length);
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    width += width_of_character(character);
    text.remove_prefix(character.size());
  }
  return width;
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (fitting(text, width).size() == text.size()) return std::string(text);
  return width == 0 ? "" : std::string(fitting(text, width - 1)) + "…";
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  do {
    std::string_view line = fitting(text, std::max<std::size_t>(width, 2));
    if (line.size() < text.size()) line = line.substr(0, text.rfind(' ', line.size()));
    lines.emplace_back(trim(line));
    text = trim(text.substr(line.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace drover::cli
