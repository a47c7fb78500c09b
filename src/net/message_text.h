#pragma once

// The bytes of HTTP messages. Whatever is passed in, it cannot begin a line of its own.

#include "net/http.h"

namespace drover::net {

std::string request_line(std::string_view method, std::string_view target);
std::string status_line(int status);

/// `text` with a space in place of each control character.
std::string on_one_line(std::string_view text);

/// Leaves out Content-Length and Transfer-Encoding, which only the sender of the body can know.
std::string header_lines(const Fields& headers);

/// The header for a body of that length, or else for one in chunks.
std::string framing_line(std::optional<std::uint64_t> length);

/// An empty chunk ends the body.
std::string chunk(std::string_view bytes);

}  // namespace drover::net
