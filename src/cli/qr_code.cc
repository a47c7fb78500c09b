#include "cli/qr_code.h"

#include <qrcodegen/qrcodegen.h>

#include <array>

namespace drover::cli {

std::string draw_qr_code(const std::string& text) {
  std::array<std::uint8_t, qrcodegen_BUFFER_LEN_MAX> code{};
  std::array<std::uint8_t, qrcodegen_BUFFER_LEN_MAX> scratch{};
  if (!qrcodegen_encodeText(text.c_str(), scratch.data(), code.data(), qrcodegen_Ecc_LOW,
                            qrcodegen_VERSION_MIN, qrcodegen_VERSION_MAX, qrcodegen_Mask_AUTO,
                            true)) {
    return {};
  }
  constexpr int margin = 4;
  constexpr std::array blocks{" ", "▄", "▀", "█"};
  const auto is_dark = [&](int x, int y) { return qrcodegen_getModule(code.data(), x, y); };
  const int end = qrcodegen_getSize(code.data()) + margin;
  std::string drawing;
  for (int y = -margin; y < end; y += 2) {
    drawing += "\x1b[30;107m";
    for (int x = -margin; x < end; ++x) {
      drawing += blocks[(is_dark(x, y) ? 2U : 0U) + (is_dark(x, y + 1) ? 1U : 0U)];
    }
    drawing += "\x1b[0m\n";
  }
  return drawing;
}

}  // namespace drover::cli
