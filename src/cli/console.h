#pragma once

// Results go to standard output; progress, warnings and errors to standard error.

#include <optional>

#include "base/result.h"

namespace drover::cli {

enum class Channel { output = 1, errors = 2 };
enum class Style { plain, bold, faint, red, green, yellow, blue, magenta, cyan };

/// Writes everything. A closed pipe ends the program without a word.
Result<> write_all(int descriptor, std::string_view bytes, std::string_view name);

Result<> print(std::string_view bytes);

/// Ends the line unless `text` does.
Result<> print_line(std::string_view text);

/// The exit status of a command whose last step was `step`.
Result<int> done(const Result<>& step);

/// `text` as it is, on standard error.
void say(std::string_view text);

/// These make what they are given printable.
void note(std::string_view message);
void warn(const Error& warning);
void report_error(const Error& error);

/// Nothing unless the channel is a terminal.
std::optional<std::size_t> terminal_width(Channel channel);

/// Whether the channel is a terminal that can move its cursor.
bool is_screen(Channel channel);

/// Whether standard output shows colour, and by the locale UTF-8 too.
bool shows_graphics();

/// `text` in colour if the channel is a terminal and NO_COLOR is not set.
std::string styled(std::string_view text, Style style, Channel channel);

}  // namespace drover::cli
