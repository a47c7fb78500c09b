#include "oidc/encoding.h"

#include <sodium.h>

#include <charconv>

namespace drover::oidc {
namespace {

std::string encode(std::string_view bytes, int variant) {
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), 0);
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), variant);
  text.pop_back();
  return text;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  return encode(bytes, sodium_base64_VARIANT_ORIGINAL);
}

std::string to_base64url(std::string_view bytes) {
  return encode(bytes, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

std::optional<std::string> from_base64url(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);  // Some providers pad their keys.
  std::string bytes(text.size(), 0);
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), nullptr, &size, nullptr,
                        sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::string text_at(const Value& map, std::string_view key) {
  const Value* item = map.find(key);
  return item != nullptr && item->kind == Value::Kind::text ? item->text : "";
}

std::optional<double> number_at(const Value& map, std::string_view key) {
  const Value* item = map.find(key);
  if (item == nullptr || item->kind != Value::Kind::number) return std::nullopt;
  double number = 0;
  const char* begin = item->text.data();
  if (std::from_chars(begin, begin + item->text.size(), number).ec != std::errc{}) {
    return std::nullopt;
  }
  return number;
}

std::vector<std::string> texts_of(const Value* value) {
  if (value == nullptr || value->kind == Value::Kind::map) return {};
  if (value->kind == Value::Kind::text) return {value->text};
  std::vector<std::string> texts;
  for (const Value& item : value->items) {
    if (item.kind == Value::Kind::text) texts.push_back(item.text);
  }
  return texts;
}

}  // namespace drover::oidc
