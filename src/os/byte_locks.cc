#include "os/byte_locks.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace drover::os {
namespace {

using Lock = struct flock;

/// Any one lock that covers a part of the range. A `length` of 0 has no end.
std::optional<Lock> find_lock(int fd, std::int64_t first, std::int64_t length) {
  Lock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = length};
  if (::fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock;
}

}  // namespace

Result<> lock_byte(int fd, std::int64_t offset) {
  Lock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  if (TEMP_FAILURE_RETRY(::fcntl(fd, F_SETLKW, &lock)) == 0) return {};
  return fail_errno("cannot lock a file");
}

void unlock_byte(int fd, std::int64_t offset) {
  Lock lock{.l_type = F_UNLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  ::fcntl(fd, F_SETLK, &lock);
}

std::optional<pid_t> holder_of_byte(int fd, std::int64_t offset) {
  const auto lock = find_lock(fd, offset, 1);
  return lock ? std::optional(lock->l_pid) : std::nullopt;
}

std::vector<std::int64_t> locked_bytes(int fd, std::int64_t first) {
  std::vector<std::int64_t> found;
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges{{first, INT64_MAX}};
  while (!ranges.empty()) {
    const auto [from, to] = ranges.back();
    ranges.pop_back();
    const auto lock = from < to ? find_lock(fd, from, to - from) : std::nullopt;
    if (!lock) continue;
    if (lock->l_len == 1) found.push_back(lock->l_start);
    ranges.emplace_back(from, lock->l_start);
    if (lock->l_len > 0) ranges.emplace_back(lock->l_start + lock->l_len, to);
  }
  return found;
}

}  // namespace drover::os
