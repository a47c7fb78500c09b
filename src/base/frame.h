#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

/// A message on a byte stream: four bytes of length (big-endian, counting what follows), one byte
/// that names its channel, then the payload. A WebSocket message is a frame without the length.
struct Frame {
  char channel = 0;
  std::string payload;
};

inline constexpr std::size_t largest_frame = 64U << 20U;

std::string encode_frame(char channel, std::string_view payload);

/// Cuts a byte stream into frames.
class FrameReader {
 public:
  void feed(std::string_view bytes);

  /// The next whole frame, if one has arrived. An error means that the stream is not frames.
  Result<std::optional<Frame>> next();

 private:
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace drover
