#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

/// A whole number of some unit. The tag keeps different units apart.
template <class Tag>
struct Quantity {
  std::int64_t count = 0;

  auto operator<=>(const Quantity&) const = default;
  Quantity& operator+=(Quantity other) { return *this = *this + other; }
  Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend Quantity operator+(Quantity a, Quantity b) { return {a.count + b.count}; }
  friend Quantity operator-(Quantity a, Quantity b) { return {a.count - b.count}; }
};

/// Thousandths of a CPU or GPU.
using Milli = Quantity<struct MilliTag>;
using Bytes = Quantity<struct BytesTag>;

constexpr Milli whole(std::int64_t count) {
  return {count * 1000};
}
constexpr Bytes mebibytes(std::int64_t count) {
  return {count << 20};
}

/// A decimal such as "1.5" times `factor`, rounded up; nothing if malformed or too large.
std::optional<std::int64_t> scale_decimal(std::string_view decimal, std::int64_t factor);

/// Reads "2", "0.5" or "500m", up to a million.
Result<Milli> parse_milli(std::string_view text);
std::string format_milli(Milli amount);

/// Reads "16Gi" (binary), "16G" (decimal) or "100B", up to 1Ei. A bare number is an error.
Result<Bytes> parse_bytes(std::string_view text);

/// The exact inverse of parse_bytes.
std::string format_bytes(Bytes size);

/// Rounded for people: "23.4Gi".
std::string format_bytes_roughly(Bytes size);

}  // namespace drover
