#pragma once

#include <string>
#include <vector>

namespace drover::cli {

/// Lines of block characters, black on white whatever the terminal's colours. In `rows`, '1' is
/// dark.
std::string draw_qr_code(const std::vector<std::string>& rows);

}  // namespace drover::cli
