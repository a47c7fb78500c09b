#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "base/text.h"

namespace drover::os {
namespace {

/// Identifies the mount that a descriptor is on. A device number would miss a bind mount.
std::string mount_of(int fd) {
  const auto info = read_file(formatted("/proc/self/fdinfo/{}", fd));
  const auto start = info ? info->find("mnt_id:") : std::string::npos;
  if (start != std::string::npos) return info->substr(start, info->find('\n', start) - start);
  struct stat status{};
  ::fstat(fd, &status);
  return std::to_string(status.st_dev);
}

/// Empties `directory` of files, and moves the directories in it up to `top`, so that a tree of
/// any depth needs two descriptors.
Result<> flatten(int directory, int top, std::int64_t& moved) {
  for (const std::string& name : TRY(list_directory(directory))) {
    if (::unlinkat(directory, name.c_str(), 0) == 0 || errno == ENOENT) continue;
    if (errno != EISDIR) return fail_errno("cannot remove " + quote(name));
    ::fchmodat(directory, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    while (::renameat(directory, name.c_str(), top, formatted(".removing-{}", ++moved).c_str()) !=
           0) {
      if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) {
        return fail_errno("cannot remove " + quote(name));
      }
    }
  }
  return {};
}

Result<> empty_at_depth(int directory, int top, const std::string& mount, int depth,
                        std::int64_t& moved) {
  constexpr int deepest = 32;
  if (mount_of(directory) != mount) {
    return fail(ErrorCode::Conflict, "something is mounted inside the directory", "unmount it");
  }
  if (depth == deepest) return flatten(directory, top, moved);
  for (const std::string& name : TRY(list_directory(directory))) {
    if (::unlinkat(directory, name.c_str(), 0) == 0 || errno == ENOENT) continue;
    if (errno != EISDIR) return fail_errno("cannot remove " + quote(name));
    const Fd handle = TRY(open_file_at(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW));
    if (mount_of(handle.get()) == mount) {
      ::chmod(formatted("/proc/self/fd/{}", handle.get()).c_str(), S_IRWXU);
    }
    const Fd inner = TRY(open_file_at(handle.get(), ".", O_RDONLY | O_DIRECTORY));
    TRY(empty_at_depth(inner.get(), top, mount, depth + 1, moved));
    if (::unlinkat(directory, name.c_str(), AT_REMOVEDIR) != 0) {
      return fail_errno("cannot remove " + quote(name));
    }
  }
  return {};
}

}  // namespace

Result<Fd> open_file(const std::string& path, int flags, mode_t mode) {
  return open_file_at(AT_FDCWD, path, flags, mode);
}

Result<Fd> open_file_at(int directory, const std::string& path, int flags, mode_t mode) {
  Fd file(::openat(directory, path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!file) return fail_errno("cannot open " + printable(path));
  return file;
}

Result<std::string> read_file(const std::string& path, std::size_t most) {
  const Fd file = TRY(open_file(path, O_RDONLY));
  std::string content;
  std::array<char, 8192> buffer;
  for (;;) {
    const auto got = ::read(file.get(), buffer.data(), buffer.size());
    if (got == 0) return content;
    if (got < 0 && errno != EINTR) return fail_errno("cannot read " + printable(path));
    if (got > 0) content.append(buffer.data(), static_cast<std::size_t>(got));
    if (content.size() > most) {
      return fail(ErrorCode::TooLarge, formatted("{} is over {} bytes", printable(path), most));
    }
  }
}

Result<std::string> read_at(int fd, std::int64_t offset, std::size_t size) {
  std::string bytes(size, 0);
  std::size_t filled = 0;
  while (filled < size) {
    const auto got =
        ::pread(fd, bytes.data() + filled, size - filled, offset + static_cast<off_t>(filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("cannot read");
    if (got > 0) filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<std::string_view> read_some(int fd, std::span<char> buffer) {
  for (;;) {
    const auto got = ::read(fd, buffer.data(), buffer.size());
    if (got >= 0) return std::string_view(buffer.data(), static_cast<std::size_t>(got));
    if (errno == EAGAIN) return std::nullopt;
    if (errno != EINTR) return std::string_view();
  }
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return fail_errno("cannot write");
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return {};
}

Result<> write_at(int fd, std::int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::pwrite(fd, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno != EINTR) return fail_errno("cannot write");
    if (written > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      offset += written;
    }
  }
  return {};
}

Result<> write_setting(const std::string& path, std::string_view value) {
  const Fd file = TRY(open_file(path, O_WRONLY));
  if (::write(file.get(), value.data(), value.size()) < 0) return fail_errno("cannot set " + path);
  return {};
}

Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string partial = path + ".partial";
  const Fd file = TRY(open_file(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode));
  ::fchmod(file.get(), mode);  // Whatever the umask.
  if (!write_all(file.get(), bytes) || ::fsync(file.get()) != 0 ||
      ::rename(partial.c_str(), path.c_str()) != 0) {
    const int reason = errno;
    ::unlink(partial.c_str());
    return fail_errno("cannot write " + path, reason);
  }
  return sync_directory(parent_of(path));
}

Result<> make_directory(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0 ? ::chmod(path.c_str(), mode) != 0 : errno != EEXIST) {
    return fail_errno("cannot create " + printable(path));
  }
  return {};
}

Result<> sync_directory(const std::string& path) {
  const Fd directory = TRY(open_file(path, O_RDONLY | O_DIRECTORY));
  if (::fsync(directory.get()) != 0 && errno != EINVAL) return fail_errno("cannot sync " + path);
  return {};
}

Result<std::vector<std::string>> list_directory(int directory) {
  Fd own = TRY(open_file_at(directory, ".", O_RDONLY | O_DIRECTORY));
  DIR* stream = ::fdopendir(own.get());
  if (stream == nullptr) return fail_errno("cannot list a directory");
  own.release();
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(stream);
  return names;
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const Fd directory = TRY(open_file(path, O_RDONLY | O_DIRECTORY));
  return list_directory(directory.get());
}

Result<> empty_directory(int directory) {
  const std::string mount = mount_of(directory);
  for (std::int64_t moved = 0, before = -1; moved != before;) {
    before = moved;
    TRY(empty_at_depth(directory, directory, mount, 0, moved));
  }
  return {};
}

Result<> remove_tree(const std::string& path) {
  const auto directory = open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!directory) {
    if (directory.error().code == ErrorCode::NotFound) return {};
    return fail(directory.error());
  }
  TRY(empty_directory(directory->get()));
  if (::rmdir(path.c_str()) != 0 && errno != ENOENT) return fail_errno("cannot remove " + path);
  return {};
}

bool exists(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0;
}

std::optional<TimePoint> modified_at(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return TimePoint(status.st_mtim.tv_sec * 1s + status.st_mtim.tv_nsec / 1'000'000 * 1ms);
}

Result<std::int64_t> size_of(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) return fail_errno("cannot measure a file");
  return status.st_size;
}

std::string parent_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

void set_nonblocking(int fd, bool nonblocking) {
  const int flags = ::fcntl(fd, F_GETFL);
  ::fcntl(fd, F_SETFL, nonblocking ? flags | O_NONBLOCK : flags & ~O_NONBLOCK);
}

void close_all_but(std::vector<int> kept) {
  std::ranges::sort(kept);
  bool closed = true;
  int first = 3;
  for (const int fd : kept) {
    if (fd > first) closed = ::syscall(SYS_close_range, first, fd - 1, 0) == 0 && closed;
    first = std::max(first, fd + 1);
  }
  if (::syscall(SYS_close_range, first, ~0U, 0) == 0 && closed) return;

  // Linux before 5.9 has no close_range.
  for (const auto& name : list_directory("/proc/self/fd").value_or(std::vector<std::string>{})) {
    const int fd = static_cast<int>(parse_integer(name).value_or(0));
    if (fd > 2 && !std::ranges::binary_search(kept, fd)) ::close(fd);
  }
}

}  // namespace drover::os
