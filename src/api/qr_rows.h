#pragma once

#include <string>
#include <vector>

namespace drover::api {

/// A QR code with no margin: '1' is dark and '0' light. Empty if `text` is too long for one.
std::vector<std::string> qr_rows(const std::string& text);

}  // namespace drover::api
