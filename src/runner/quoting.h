#pragma once

// Text in the forms that other programs read.

#include <string>
#include <string_view>

#include "base/result.h"

namespace drover::runner {

/// One field of CSV, in quotes.
std::string csv_field(std::string_view text);

/// A word of curl's configuration or of a netrc file, in quotes.
std::string curl_word(std::string_view text);

/// The message and its hint, where there is room for only one line.
std::string one_line(const Error& error);

}  // namespace drover::runner
