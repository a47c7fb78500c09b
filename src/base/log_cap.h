#pragma once

#include <algorithm>

#include "base/quantity.h"

namespace drover {

/// How a log that outgrows its cap is kept: its head, a note, and its tail.
struct LogCap {
  Bytes size;

  [[nodiscard]] std::int64_t tail() const { return std::min(mebibytes(1).count, size.count / 4); }

  [[nodiscard]] std::int64_t head() const {
    constexpr std::int64_t room_for_note = 160;
    return std::max<std::int64_t>(size.count - tail() - room_for_note, 0);
  }

  [[nodiscard]] std::string note() const {
    return formatted(
        "\n[drover: log truncated at its cap of {}; the last {} follow when the pod ends]\n",
        format_bytes_roughly(size), format_bytes_roughly({tail()}));
  }
};

}  // namespace drover
