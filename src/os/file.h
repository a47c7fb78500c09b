#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/result.h"
#include "base/time.h"

namespace drover::os {

/// Always close-on-exec. A relative path starts from `directory`.
Result<Fd> open_file(const std::string& path, int flags, mode_t mode = 0600);
Result<Fd> open_file_at(int directory, const std::string& path, int flags, mode_t mode = 0600);

/// A file's whole content; TooLarge past `most` bytes.
Result<std::string> read_file(const std::string& path, std::size_t most = 64U << 20U);

/// Up to `size` bytes from `offset`; fewer only at the end of the file.
Result<std::string> read_at(int fd, std::int64_t offset, std::size_t size);

/// One read, retried if a signal interrupts it. Empty at the end; nothing if it would block.
std::optional<std::string_view> read_some(int fd, std::span<char> buffer);

Result<> write_all(int fd, std::string_view bytes);
Result<> write_at(int fd, std::int64_t offset, std::string_view bytes);

/// Writes to a file that exists, such as one of a cgroup.
Result<> write_setting(const std::string& path, std::string_view value);

/// Creates or replaces a file in one step, and returns once it is on disk.
Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode);

/// Makes a directory unless it exists, with exactly `mode` whatever the umask.
Result<> make_directory(const std::string& path, mode_t mode);
Result<> sync_directory(const std::string& path);

/// The names in a directory, in no order, without "." and "..".
Result<std::vector<std::string>> list_directory(int directory);
Result<std::vector<std::string>> list_directory(const std::string& path);

/// Removes all that is in a directory. It follows no link and enters no other mount.
Result<> empty_directory(int directory);

/// empty_directory, then the directory itself. One that is not there is no error.
Result<> remove_tree(const std::string& path);

bool exists(const std::string& path);
std::optional<TimePoint> modified_at(const std::string& path);
Result<std::int64_t> size_of(int fd);
std::string parent_of(const std::string& path);

struct Pipe {
  Fd read;
  Fd write;
};
Result<Pipe> make_pipe();
void set_nonblocking(int fd, bool nonblocking = true);

/// Closes every descriptor from 3 up but those in `kept`. For a child after fork.
void close_all_but(std::vector<int> kept);

}  // namespace drover::os
