#pragma once

#include <string>

namespace drover {

/// Unpredictable bytes from the kernel.
std::string random_bytes(std::size_t count);

/// A version 7 UUID: random, but ordered by time, which keeps an index on it compact.
std::string new_uuid();
inline constexpr std::size_t uuid_length = 36;

}  // namespace drover
