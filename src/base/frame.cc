#include "base/frame.h"

namespace drover {
namespace {
constexpr std::size_t length_size = 4;
}  // namespace

std::string encode_frame(char channel, std::string_view payload) {
  const std::size_t length = payload.size() + 1;
  std::string bytes;
  bytes.reserve(length_size + length);
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(length >> shift);
  bytes += channel;
  bytes += payload;
  return bytes;
}

void FrameReader::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
}

Result<std::optional<Frame>> FrameReader::next() {
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  if (rest.size() < length_size) return std::nullopt;
  std::size_t length = 0;
  for (const char c : rest.substr(0, length_size)) {
    length = length << 8U | static_cast<unsigned char>(c);
  }
  if (length == 0 || length > largest_frame) {
    return fail(ErrorCode::Invalid, formatted("a frame of {} bytes is not allowed", length));
  }
  if (rest.size() < length_size + length) return std::nullopt;
  start_ += length_size + length;
  return Frame{rest[length_size], std::string(rest.substr(length_size + 1, length - 1))};
}

}  // namespace drover
