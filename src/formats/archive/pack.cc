#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>
#include <optional>

#include "base/fd.h"
#include "base/text.h"
#include "formats/archive.h"
#include "formats/file_stream.h"

namespace drover::formats {
namespace {

using Write = std::function<Result<>(std::string_view)>;

constexpr int block_size = 128 * 1024;

// O_NONBLOCK, in case a pipe has taken a file's place.
constexpr int for_reading = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

Failure cannot_read(const std::string& path) {
  const int error = errno;
  return fail_errno("cannot read " + printable(path), error);
}

Result<std::vector<std::string>> names_in(int directory, const std::string& path) {
  Fd copy(::fcntl(directory, F_DUPFD_CLOEXEC, 0));
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(copy ? ::fdopendir(copy.get()) : nullptr);
  if (!stream) return cannot_read(path);
  copy.release();
  std::vector<std::string> names;
  for (errno = 0; const dirent* entry = ::readdir(stream.get()); errno = 0) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return cannot_read(path);
  std::ranges::sort(names);
  return names;
}

class Packer {
 public:
  explicit Packer(const Write& write) : write_(write) {}
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer() {
    abandoned_ = true;  // An archive that failed must not get an end mark and look whole.
    archive_write_free(handle_);
  }

  Result<> pack(const std::vector<PackedPath>& paths, bool compress) {
    TRY(open(compress));
    for (const auto& [path, name] : paths) {
      const Fd file(::open(path.c_str(), for_reading));
      if (!file) return cannot_read(path);
      TRY(add_open(file.get(), {path, name.empty() ? "." : name}));
    }
    return close();
  }

  Result<> pack_listed(const std::string& directory, const std::vector<std::string>& paths) {
    descends_ = false;
    const Fd root(::open(directory.c_str(), for_reading));
    if (!root) return cannot_read(directory);
    TRY(open(true));
    for (const std::string& path : paths) TRY(add_child(root.get(), path, {path, "./" + path}));
    return close();
  }

  Result<> pack_files(const std::function<Result<>(const AddFiles&)>& choose) {
    has_only_files_ = true;
    TRY(open(false));
    TRY(choose([&](const PackedPath& item) { return add_child(AT_FDCWD, item.path, item); }));
    return close();
  }

  Result<> pack_distant(const std::function<Result<>(const AddDistantFile&)>& choose) {
    TRY(open(false));
    TRY(choose([&](const DistantFile& file) { return add_distant(file); }));
    return close();
  }

 private:
  Result<> open(bool compress) {
    archive_write_set_format_gnutar(handle_);  // It stores names as bytes, in any locale.
    if (compress) archive_write_add_filter_gzip(handle_);
    archive_write_set_bytes_per_block(handle_, block_size);
    archive_write_set_bytes_in_last_block(handle_, 1);
    if (archive_write_open(handle_, this, nullptr, on_output, nullptr) == ARCHIVE_OK) return {};
    return failure();
  }

  Result<> close() {
    if (archive_write_close(handle_) != ARCHIVE_OK || write_error_) return failure();
    return {};
  }

  static la_ssize_t on_output(archive* /*handle*/, void* self, const void* bytes, size_t size) {
    auto& packer = *static_cast<Packer*>(self);
    if (packer.abandoned_ || packer.write_error_) return -1;
    const Result<> written = packer.write_({static_cast<const char*>(bytes), size});
    if (written) return static_cast<la_ssize_t>(size);
    packer.write_error_ = written.error();
    return -1;
  }

  [[nodiscard]] Failure failure() const {
    if (write_error_) return fail(*write_error_);
    const char* detail = archive_error_string(handle_);
    return fail(ErrorCode::Internal,
                formatted("cannot make the archive: {}", detail == nullptr ? "unknown" : detail));
  }

  Result<> add_open(int file, const PackedPath& item) {
    struct stat status{};
    if (::fstat(file, &status) != 0) return cannot_read(item.path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return {};
    if (!has_only_files_ || S_ISREG(status.st_mode)) TRY(add_header(item, status));
    if (S_ISREG(status.st_mode)) return add_content(file, item, status.st_size);
    if (!descends_) return {};
    for (const std::string& name : TRY(names_in(file, item.path))) {
      TRY(add_child(file, name, {item.path + '/' + name, item.name + '/' + name}));
    }
    return {};
  }

  Result<> add_child(int directory, const std::string& name, const PackedPath& item) {
    const auto unless_gone = [&]() -> Result<> {
      if (errno == ENOENT || errno == ELOOP || errno == EINVAL) return {};
      return cannot_read(item.path);
    };
    struct stat status{};
    if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return unless_gone();
    if (S_ISLNK(status.st_mode) && !has_only_files_) {
      std::string target(PATH_MAX, 0);
      if (::readlinkat(directory, name.c_str(), target.data(), target.size()) < 0) {
        return unless_gone();
      }
      return add_header(item, status, target.c_str());
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return {};
    const Fd file(::openat(directory, name.c_str(), for_reading | O_NOFOLLOW));
    return file ? add_open(file.get(), item) : unless_gone();
  }

  Result<> add_distant(const DistantFile& file) {
    Result<std::string> first = file.read(0);
    if (!first && first.error().code == ErrorCode::NotFound) return {};
    std::string piece = TRY(std::move(first));
    struct stat status{};
    status.st_mode = S_IFREG | (file.executable ? 0755 : 0644);
    status.st_size = file.size;
    status.st_mtime = file.modified_at.time_since_epoch() / 1s;
    TRY(add_header({file.name, file.name}, status));
    // libarchive drops what is beyond that size, and fills what is missing with zeros.
    for (std::int64_t offset = 0; !piece.empty();) {
      if (archive_write_data(handle_, piece.data(), piece.size()) < 0) return failure();
      offset += std::ssize(piece);
      if (offset >= file.size) break;
      piece = TRY(file.read(offset));
    }
    return {};
  }

  Result<> add_header(const PackedPath& item, const struct stat& status,
                      const char* target = nullptr) {
    if (item.name.size() >= PATH_MAX - 1) {
      return fail_errno("cannot pack " + quote(item.path), ENAMETOOLONG);
    }
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_copy_stat(entry.get(), &status);
    archive_entry_copy_pathname(entry.get(), item.name.c_str());
    if (target != nullptr) archive_entry_copy_symlink(entry.get(), target);
    if (archive_write_header(handle_, entry.get()) < ARCHIVE_WARN) return failure();
    return {};
  }

  Result<> add_content(int file, const PackedPath& item, std::int64_t left) {
    while (left > 0) {
      const auto size = ::read(file, buffer_.data(), std::min<std::size_t>(left, buffer_.size()));
      if (size < 0 && errno == EINTR) continue;
      if (size < 0) return cannot_read(item.path);
      if (size == 0) break;  // It shrank meanwhile; libarchive fills the rest with zeros.
      if (archive_write_data(handle_, buffer_.data(), size) < 0) return failure();
      left -= size;
    }
    return {};
  }

  const Write& write_;
  archive* handle_ = archive_write_new();
  std::string buffer_ = std::string(block_size, 0);
  std::optional<Error> write_error_;
  bool descends_ = true;
  bool has_only_files_ = false;
  bool abandoned_ = false;
};

}  // namespace

Result<> pack_tar(const std::vector<PackedPath>& paths, bool compress, const Write& write) {
  return Packer(write).pack(paths, compress);
}

Result<> pack_files(const std::function<Result<>(const AddFiles&)>& choose, const Write& write) {
  return Packer(write).pack_files(choose);
}

Result<> pack_distant_files(const std::function<Result<>(const AddDistantFile&)>& choose,
                            const Write& write) {
  return Packer(write).pack_distant(choose);
}

Result<> pack_listed(const std::string& directory, const std::vector<std::string>& paths,
                     const Write& write) {
  return Packer(write).pack_listed(directory, paths);
}

}  // namespace drover::formats
