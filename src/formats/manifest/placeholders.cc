#include "formats/manifest/placeholders.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace drover::formats::manifest {
namespace {

constexpr auto unfilled = "this is a template that was never filled in";
constexpr auto render_it =
    "put the value in its place, or render the file first: helm template CHART | drover submit -f "
    "-";
constexpr auto replace_it = "put the value in its place";

constexpr std::string_view free_text_keys =
    "command args arguments env environment data stringData binaryData annotations httpHeaders "
    "subPathExpr volumeAttributes";

bool has_helm_action(std::string_view text) {
  for (auto at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 2)) {
    const std::string_view action = text.substr(at, 40);
    for (const char* word : {".Values.", ".Release.", ".Chart."}) {
      if (action.find(word) != std::string_view::npos) return true;
    }
  }
  return false;
}

bool has_shell_variable(std::string_view text) {
  const auto at = text.find('$');
  if (at == std::string_view::npos || at + 1 == text.size()) return false;
  const char next = text[at + 1];
  return next == '{' || next == '(' || next == '_' ||
         std::isalpha(static_cast<unsigned char>(next)) != 0;
}

bool has_brackets(std::string_view text) {
  return text.find('>', text.find('<')) != std::string_view::npos;
}

/// Such as <your-token> or <TOKEN>, and unlike a tokenizer's <pad>.
bool is_all_placeholder(std::string_view text) {
  return text.starts_with('<') && text.find_first_of("<>|/\n", 1) == text.size() - 1 &&
         (text.find_first_of(" -_") != std::string_view::npos || to_lower(text) != text);
}

Result<> check(const Value& value, bool is_free, std::vector<Error>& warnings) {
  const std::string& text = value.text;
  if (is_free ? has_helm_action(text) : text.find("{{") != std::string::npos) {
    return refuse(value, unfilled, render_it);
  }
  if (is_free && is_all_placeholder(text)) {
    warnings.push_back(
        refuse(value, "it looks like a placeholder that was never filled in", replace_it).value());
  }
  if (!is_free && (has_brackets(text) || has_shell_variable(text))) {
    return refuse(value, quote(text) + " is a placeholder that was never filled in",
                  has_brackets(text)
                      ? replace_it
                      : "put the value in its place, or render the file first: envsubst < FILE | "
                        "drover submit -f -");
  }
  for (const Value& item : value.items) {
    TRY(check(item, is_free || is_among(item.key, free_text_keys), warnings));
  }
  return {};
}

}  // namespace

std::optional<Error> unfilled_template(std::string_view text, const Error& syntax_error) {
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    // The parser may come to grief a line or two after the cause.
    if (number < syntax_error.line - 2 || number > syntax_error.line) continue;
    const auto action = std::min(line.find("{{"), line.find("{%"));
    if (action < line.find('#'))
      return Error{.message = unfilled, .hint = render_it, .line = number};
    if (line.find("${") < line.find('#') && number == syntax_error.line) {
      return Error{.message = unfilled, .hint = replace_it, .line = number};
    }
  }
  return std::nullopt;
}

Result<> check_is_filled_in(const Value& document, std::vector<Error>& warnings) {
  return check(document, false, warnings);
}

}  // namespace drover::formats::manifest
