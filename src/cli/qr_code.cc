#include "cli/qr_code.h"

#include <array>

namespace drover::cli {

std::string draw_qr_code(const std::vector<std::string>& rows) {
  if (rows.empty()) return {};
  constexpr std::ptrdiff_t margin = 4;
  constexpr std::array blocks{" ", "▄", "▀", "█"};
  const auto is_dark = [&](std::ptrdiff_t x, std::ptrdiff_t y) {
    if (y < 0 || y >= std::ssize(rows)) return false;
    const std::string& row = rows[static_cast<std::size_t>(y)];
    return x >= 0 && x < std::ssize(row) && row[static_cast<std::size_t>(x)] == '1';
  };
  const std::ptrdiff_t end = std::ssize(rows) + margin;
  std::string drawing;
  for (std::ptrdiff_t y = -margin; y < end; y += 2) {
    drawing += "\x1b[30;107m";
    for (std::ptrdiff_t x = -margin; x < end; ++x) {
      drawing += blocks[(is_dark(x, y) ? 2U : 0U) + (is_dark(x, y + 1) ? 1U : 0U)];
    }
    drawing += "\x1b[0m\n";
  }
  return drawing;
}

}  // namespace drover::cli
