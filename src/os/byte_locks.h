#pragma once

// POSIX locks on single bytes of a file. They go when their process ends, however it ends, and
// also when it closes any descriptor of that file.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/result.h"

namespace drover::os {

/// Waits until the byte is free.
Result<> lock_byte(int fd, std::int64_t offset);
void unlock_byte(int fd, std::int64_t offset);

/// The other process that has locked it, if any has.
std::optional<pid_t> holder_of_byte(int fd, std::int64_t offset);

/// Those from `first` on that other processes have locked, in no order.
std::vector<std::int64_t> locked_bytes(int fd, std::int64_t first);

}  // namespace drover::os
