#include "runner/quoting.h"

#include <sodium.h>

namespace drover::runner {

std::string to_base64(std::string_view bytes) {
  constexpr int variant = sodium_base64_VARIANT_ORIGINAL;
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), 0);
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), variant);
  text.pop_back();
  return text;
}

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
