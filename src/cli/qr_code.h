#pragma once

#include <string>

namespace drover::cli {

/// Lines of block characters, black on white whatever the terminal's colours. Empty if `text` is
/// too long for a QR code.
std::string draw_qr_code(const std::string& text);

}  // namespace drover::cli
