#pragma once

#include <string>
#include <string_view>

namespace drover {

/// A text file as an editor saved it, and what had to change to make it plain UTF-8.
struct DecodedText {
  std::string text;
  bool had_byte_order_mark = false;
  bool had_carriage_returns = false;  ///< As line ends: CRLF, or CR in a file with no LF.
  bool was_utf16 = false;
};

/// Drops a byte order mark, converts UTF-16, and makes every line end in LF.
DecodedText decode_text(std::string_view bytes);

/// Makes any bytes valid UTF-8 without loss, for JSON and YAML: a stray byte B becomes the
/// private-use character U+10FF00 + B. File names and environments need not be UTF-8.
std::string escape_stray_bytes(std::string_view bytes);
std::string restore_stray_bytes(std::string text);

}  // namespace drover
