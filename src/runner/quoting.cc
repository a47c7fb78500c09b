#include "runner/quoting.h"

namespace drover::runner {

std::string csv_field(std::string_view text) {
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::string curl_word(std::string_view text) {
  std::string word = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') word += '\\';
    word += c == '\n' ? 'n' : c;
  }
  return word + '"';
}

std::string one_line(const Error& error) {
  return error.hint.empty() ? error.message : formatted("{}; {}", error.message, error.hint);
}

}  // namespace drover::runner
