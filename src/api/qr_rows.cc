#include "api/qr_rows.h"

#include <qrcodegen/qrcodegen.h>

#include <array>

namespace drover::api {

std::vector<std::string> qr_rows(const std::string& text) {
  std::array<std::uint8_t, qrcodegen_BUFFER_LEN_MAX> code{};
  std::array<std::uint8_t, qrcodegen_BUFFER_LEN_MAX> scratch{};
  if (!qrcodegen_encodeText(text.c_str(), scratch.data(), code.data(), qrcodegen_Ecc_LOW,
                            qrcodegen_VERSION_MIN, qrcodegen_VERSION_MAX, qrcodegen_Mask_AUTO,
                            true)) {
    return {};
  }
  const int size = qrcodegen_getSize(code.data());
  std::vector<std::string> rows;
  rows.reserve(static_cast<std::size_t>(size));
  for (int y = 0; y < size; ++y) {
    std::string& row = rows.emplace_back();
    for (int x = 0; x < size; ++x) row += qrcodegen_getModule(code.data(), x, y) ? '1' : '0';
  }
  return rows;
}

}  // namespace drover::api
