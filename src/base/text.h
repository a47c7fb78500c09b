#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drover {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

/// Every piece between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// Whether `word` is one of `words`, which have spaces between them.
bool is_among(std::string_view word, std::string_view words);

/// A whole decimal number and nothing else; nothing on overflow.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// "1 GPU", "2 GPUs".
std::string count_of(std::int64_t count, std::string_view noun);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

/// "did you mean X?" if a candidate is close, else "use one of: ...".
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

/// The length of the well-formed UTF-8 character that `text` begins with, or 0.
std::size_t utf8_length(std::string_view text);

/// `text` with control characters and invalid bytes written as escapes: safe for a terminal.
std::string printable(std::string_view text);

/// A user's text for a message: printable, in double quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// One word that a POSIX shell reads back as `text`.
std::string shell_quote(std::string_view text);

/// One CSV cell that a spreadsheet opens as text, never as a formula.
std::string csv_cell(std::string_view text);

std::string to_hex(std::string_view bytes);

}  // namespace drover
