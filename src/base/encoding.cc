#include "base/encoding.h"

#include "base/text.h"

namespace drover {
namespace {

constexpr char32_t stray_base = 0x10ff00;

void append_utf8(std::string& text, char32_t code) {
  const unsigned trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const char32_t marker = trailing == 0 ? 0 : 0xff80U >> trailing;
  text += static_cast<char>(marker | code >> (6 * trailing));
  for (unsigned i = trailing; i-- > 0;)
    text += static_cast<char>(0x80U | (code >> (6 * i) & 0x3fU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xd800 && code < 0xdc00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit(at) & 0x3ffU);
    }
    append_utf8(text, code);
  }
  return text;
}

/// Whether `text` begins with one of U+10FF80 to U+10FFFF.
bool begins_with_escape(std::string_view text) {
  return text.size() >= 4 && (text.starts_with("\xf4\x8f\xbe") || text.starts_with("\xf4\x8f\xbf"));
}

}  // namespace

DecodedText decode_text(std::string_view bytes) {
  DecodedText decoded;
  std::string converted;
  // Without a mark, UTF-16 shows in the zero half of its first two ASCII characters.
  const auto zero_at = [&](std::size_t at) {
    return bytes.size() >= 4 && bytes[at] == 0 && bytes[at + 2] == 0 && bytes[1 - at] != 0;
  };
  const bool big_endian = bytes.starts_with("\xfe\xff") || zero_at(0);
  if (big_endian || bytes.starts_with("\xff\xfe") || zero_at(1)) {
    converted = from_utf16(bytes, big_endian);
    bytes = converted;
    decoded.was_utf16 = true;
  }
  while (bytes.starts_with("\xef\xbb\xbf")) {
    bytes.remove_prefix(3);
    decoded.had_byte_order_mark = true;
  }
  const bool has_line_feeds = bytes.find('\n') != std::string_view::npos;
  decoded.text.reserve(bytes.size());
  for (const char c : bytes) {
    if (c == '\r' && !has_line_feeds) {
      decoded.had_carriage_returns = true;
      decoded.text += '\n';
      continue;
    }
    while (c == '\n' && decoded.text.ends_with('\r')) {
      decoded.had_carriage_returns = true;
      decoded.text.pop_back();
    }
    decoded.text += c;
  }
  if (decoded.had_carriage_returns && decoded.text.ends_with('\r')) decoded.text.pop_back();
  return decoded;
}

std::string escape_stray_bytes(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = begins_with_escape(bytes) ? 0 : utf8_length(bytes);
    if (length == 0) {
      append_utf8(text, stray_base + static_cast<unsigned char>(bytes[0]));
    } else {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return text;
}

std::string restore_stray_bytes(std::string text) {
  if (text.find('\xf4') == std::string::npos) return text;
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const bool escape = begins_with_escape(rest);
    bytes += escape ? static_cast<char>((rest[2] & 3) << 6 | (rest[3] & 0x3f)) : rest[0];
    rest.remove_prefix(escape ? 4 : 1);
  }
  return bytes;
}

}  // namespace drover
