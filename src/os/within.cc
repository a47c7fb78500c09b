#include "os/within.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/random.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::os {
namespace {

Failure outside(const std::string& path) {
  return fail(ErrorCode::Forbidden, quote(path) + " leads outside the working directory",
              "give a path inside it; `drover exec` can reach others");
}

Result<std::string> resolve(const std::string& root, const std::string& path) {
  if (path.find('\0') != std::string::npos)
    return fail(ErrorCode::Invalid, "a path has no NUL byte");
  if (path.starts_with('/') || std::ranges::count(split(path, '/'), "..") > 0) return outside(path);
  std::string top = TRY(real_path(root, "the working directory " + quote(root)));
  if (!top.ends_with('/')) top += '/';
  Result<std::string> real = real_path(top + path, quote(path));
  if (!real) real.error().hint = "`drover files` shows what is there";
  if (real && !(*real + '/').starts_with(top)) return outside(path);
  return real;
}

DirectoryEntry entry_of(std::string name, const struct stat& status) {
  EntryType type = EntryType::other;
  if (S_ISREG(status.st_mode)) type = EntryType::file;
  if (S_ISDIR(status.st_mode)) type = EntryType::directory;
  if (S_ISLNK(status.st_mode)) type = EntryType::link;
  return {std::move(name), type, status.st_size,
          TimePoint(status.st_mtim.tv_sec * 1s + status.st_mtim.tv_nsec / 1'000'000 * 1ms),
          type == EntryType::file && (status.st_mode & S_IXUSR) != 0};
}

/// Makes each directory on the way to `path`, and gives the last.
Result<std::string> make_parents(const std::string& root, const std::string& path) {
  if (path.starts_with('/') || std::ranges::count(split(path, '/'), "..") > 0) {
    return outside(path);
  }
  std::string parent = TRY(resolve(root, ""));
  for (std::size_t start = 0, end = 0; (end = path.find('/', start)) != std::string::npos;
       start = end + 1) {
    ::mkdir(formatted("{}/{}", parent, path.substr(start, end - start)).c_str(), 0777);
    parent = TRY(resolve(root, path.substr(0, end)));
  }
  return parent;
}

}  // namespace

Result<std::string> real_path(const std::string& path, std::string_view shown) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  if (!real) return fail_errno(shown);
  return real.get();
}

Result<std::vector<DirectoryEntry>> list_within(const std::string& root, const std::string& path) {
  const std::string real = TRY(resolve(root, path));
  struct stat status{};
  if (::stat(real.c_str(), &status) != 0) return fail_errno(quote(path));
  std::vector<DirectoryEntry> entries;
  if (!S_ISDIR(status.st_mode)) {
    entries.push_back(entry_of(path.substr(path.rfind('/') + 1), status));
    return entries;
  }
  const Fd directory = TRY(open_file(real, O_RDONLY | O_DIRECTORY));
  for (std::string& name : TRY(list_directory(directory.get()))) {
    if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    entries.push_back(entry_of(std::move(name), status));
  }
  return entries;
}

Result<Fd> open_within(const std::string& root, const std::string& path) {
  Fd file = TRY(open_file(TRY(resolve(root, path)), O_RDONLY | O_NONBLOCK));
  struct stat status{};
  struct statfs disk{};
  if (::fstat(file.get(), &status) != 0 || ::fstatfs(file.get(), &disk) != 0) {
    return fail_errno(quote(path));
  }
  if (S_ISDIR(status.st_mode)) {
    return fail(ErrorCode::Invalid, quote(path) + " is a directory", "name a file in it");
  }
  // The kernel's own files look at who reads them, and that will be the server.
  if (!S_ISREG(status.st_mode) || disk.f_type == PROC_SUPER_MAGIC || disk.f_type == SYSFS_MAGIC) {
    return fail(ErrorCode::Invalid, quote(path) + " is not a regular file",
                "read it with `drover exec`");
  }
  return file;
}

Result<> put_within(const std::string& root, const std::string& path, bool executable,
                    bool may_replace, const std::function<Result<>(int file)>& write) {
  const std::string name = path.substr(path.rfind('/') + 1);
  if (name.empty() || name == "." || name.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid, quote(path) + " is not a file's name", "name a file");
  }
  const std::string parent = TRY(make_parents(root, path));
  const std::string target = formatted("{}/{}", parent, name);
  if (!may_replace && exists(target)) {
    return fail(ErrorCode::Invalid, formatted("two inputs give the file {}", quote(path)),
                "rename one, or put them in directories");
  }
  const std::string partial = formatted("{}/.drover-{}", parent, to_hex(random_bytes(8)));
  const Fd file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, executable ? 0777 : 0666));
  if (!file) return fail_errno("cannot write " + quote(path));
  Result<> written = write(file.get());
  if (written && (::fsync(file.get()) != 0 || ::rename(partial.c_str(), target.c_str()) != 0)) {
    written = fail_errno("cannot write " + quote(path));
  }
  if (!written) ::unlink(partial.c_str());
  TRY(std::move(written));
  return sync_directory(parent);
}

}  // namespace drover::os
