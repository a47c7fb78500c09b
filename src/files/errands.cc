#include "files/errands.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "base/random.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::files {
namespace {

using os::Parcel;

constexpr Duration short_patience = 1min;
constexpr Duration long_patience = 6h;
constexpr mode_t usual_umask = 022;

struct Order {
  std::string root;
  std::string path;
  bool executable = false;
  bool may_replace = false;
  std::int64_t bytes_left = 0;
  std::int64_t entries_left = 0;
};
DROVER_RECORD(Order, (), root, path, executable, may_replace, bytes_left, entries_left)

Failure outside(const std::string& path) {
  return fail(ErrorCode::Forbidden, quote(path) + " leads outside the working directory",
              "give a path inside it; `drover exec` can reach others");
}

Result<std::string> real_path(const std::string& path, std::string_view shown) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  if (!real) return fail_errno(shown);
  return real.get();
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

FileEntry entry_of(std::string name, const struct stat& status) {
  FileType type = FileType::other;
  if (S_ISREG(status.st_mode)) type = FileType::file;
  if (S_ISDIR(status.st_mode)) type = FileType::directory;
  if (S_ISLNK(status.st_mode)) type = FileType::link;
  return {std::move(name), type, status.st_size,
          TimePoint(status.st_mtim.tv_sec * 1s + status.st_mtim.tv_nsec / 1'000'000 * 1ms),
          type == FileType::file && (status.st_mode & S_IXUSR) != 0};
}

Result<Parcel> list_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  const std::string real = TRY(resolve(order.root, order.path));
  struct stat status{};
  if (::stat(real.c_str(), &status) != 0) return fail_errno(quote(order.path));
  std::vector<FileEntry> entries;
  if (!S_ISDIR(status.st_mode)) {
    entries.push_back(entry_of(order.path.substr(order.path.rfind('/') + 1), status));
    return Parcel{to_json(entries)};
  }
  const Fd directory = TRY(os::open_file(real, O_RDONLY | O_DIRECTORY));
  for (std::string& name : TRY(os::list_directory(directory.get()))) {
    if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    entries.push_back(entry_of(std::move(name), status));
  }
  return Parcel{to_json(entries)};
}

Result<Parcel> open_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  look_afresh(os::parent_of(formatted("{}/{}", order.root, order.path)));
  Fd file = TRY(os::open_file(TRY(resolve(order.root, order.path)), O_RDONLY | O_NONBLOCK));
  struct stat status{};
  struct statfs disk{};
  if (::fstat(file.get(), &status) != 0 || ::fstatfs(file.get(), &disk) != 0) {
    return fail_errno(quote(order.path));
  }
  if (S_ISDIR(status.st_mode)) {
    return fail(ErrorCode::Invalid, quote(order.path) + " is a directory", "name a file in it");
  }
  // The kernel's own files look at who reads them, and that will be the server.
  if (!S_ISREG(status.st_mode) || disk.f_type == PROC_SUPER_MAGIC || disk.f_type == SYSFS_MAGIC) {
    return fail(ErrorCode::Invalid, quote(order.path) + " is not a regular file",
                "read it with `drover exec`");
  }
  return Parcel::of(std::move(file));
}

/// Makes each directory on the way to `order.path`, and gives the last.
Result<std::string> make_parents(const Order& order) {
  if (order.path.starts_with('/') || std::ranges::count(split(order.path, '/'), "..") > 0) {
    return outside(order.path);
  }
  std::string parent = TRY(resolve(order.root, ""));
  for (std::size_t start = 0, end = 0; (end = order.path.find('/', start)) != std::string::npos;
       start = end + 1) {
    ::mkdir(formatted("{}/{}", parent, order.path.substr(start, end - start)).c_str(), 0777);
    parent = TRY(resolve(order.root, order.path.substr(0, end)));
  }
  return parent;
}

Result<> copy_all(int from, int to, const std::string& name) {
  for (off_t offset = 0;;) {
    const auto copied = ::sendfile(to, from, &offset, 1U << 30U);
    if (copied < 0 || (copied == 0 && ::fsync(to) != 0))
      return fail_errno("cannot write " + quote(name));
    if (copied == 0) return {};
  }
}

Result<Parcel> put_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  ::umask(usual_umask);
  const std::string name = order.path.substr(order.path.rfind('/') + 1);
  if (name.empty() || name == "." || name.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid, quote(order.path) + " is not a file's name", "name a file");
  }
  const std::string parent = TRY(make_parents(order));
  const std::string target = formatted("{}/{}", parent, name);
  if (!order.may_replace && os::exists(target)) {
    return fail(ErrorCode::Invalid, formatted("two inputs give the file {}", quote(order.path)),
                "rename one, or put them in directories");
  }
  const std::string partial = formatted("{}/.drover-{}", parent, to_hex(random_bytes(8)));
  const Fd file(
      ::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, order.executable ? 0777 : 0666));
  if (!file) return fail_errno("cannot write " + quote(order.path));
  Result<> written = copy_all(request.files.at(0).get(), file.get(), order.path);
  if (written && ::rename(partial.c_str(), target.c_str()) != 0) {
    written = fail_errno("cannot write " + quote(order.path));
  }
  if (!written) ::unlink(partial.c_str());
  TRY(std::move(written));
  TRY(os::sync_directory(parent));
  return Parcel{};
}

Result<Parcel> unpack_errand(const Parcel& request) {
  Order order = TRY(from_own_json<Order>(request.bytes));
  ::umask(usual_umask);
  const Fd directory = TRY(os::open_file(order.root, O_RDONLY | O_DIRECTORY));
  formats::UnpackBudget budget{{order.bytes_left}, order.entries_left};
  TRY(formats::unpack(request.files.at(0).get(), order.path, directory.get(), budget));
  // One call, since an archive may hold very many small files.
  if (::syncfs(directory.get()) != 0) return fail_errno("cannot write " + quote(order.path));
  return Parcel{to_json(Order{.bytes_left = budget.size.count, .entries_left = budget.entries})};
}

Result<Parcel> check_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  const bool must_create = !order.path.empty() &&
                           ::access(formatted("{}/{}", order.root, order.path).c_str(), W_OK) != 0;
  const std::string doing = formatted("cannot {} the directory {}",
                                      must_create ? "write in" : "enter", quote(order.root));
  if (::access((order.root + "/.").c_str(), X_OK | (must_create ? W_OK : 0)) != 0)
    return fail_errno(doing);
  return Parcel{TRY(real_path(order.root, doing))};
}

Result<Parcel> empty_errand(const Parcel& request) {
  ::fchmod(request.files.at(0).get(), S_IRWXU);
  TRY(os::empty_directory(request.files.at(0).get()));
  return Parcel{};
}

Parcel parcel_of(const Order& order, Fd file = {}) {
  Parcel parcel{to_json(order)};
  if (file) parcel.files.push_back(std::move(file));
  return parcel;
}

}  // namespace

void look_afresh(const std::string& directory) {
  (void)os::open_file(directory, O_RDONLY | O_DIRECTORY);
}

Result<std::vector<FileEntry>> OwnersHands::list(const std::string& root,
                                                 const std::string& path) const {
  const Parcel reply =
      TRY(spawner_.run_as(owner_, list_errand, parcel_of({root, path}), short_patience));
  auto entries = TRY(from_own_json<std::vector<FileEntry>>(reply.bytes));
  std::ranges::sort(entries, {}, &FileEntry::name);
  return entries;
}

Result<Fd> OwnersHands::open(const std::string& root, const std::string& path) const {
  Parcel reply = TRY(spawner_.run_as(owner_, open_errand, parcel_of({root, path}), short_patience));
  if (reply.files.empty()) return fail(ErrorCode::Internal, "a helper process sent no file");
  return std::move(reply.files[0]);
}

Result<> OwnersHands::put(const std::string& root, const std::string& path, Fd content,
                          bool executable, bool may_replace) const {
  TRY(spawner_.run_as(owner_, put_errand,
                      parcel_of({root, path, executable, may_replace}, std::move(content)),
                      long_patience));
  return {};
}

Result<> OwnersHands::unpack(const std::string& root, const std::string& name, Fd archive,
                             formats::UnpackBudget& budget) const {
  const Order order{
      .root = root, .path = name, .bytes_left = budget.size.count, .entries_left = budget.entries};
  const Parcel reply = TRY(
      spawner_.run_as(owner_, unpack_errand, parcel_of(order, std::move(archive)), long_patience));
  const Order left = TRY(from_own_json<Order>(reply.bytes));
  budget = {{left.bytes_left}, left.entries_left};
  return {};
}

Result<std::string> OwnersHands::check_directory(const std::string& path,
                                                 const std::string& file) const {
  return TRY(spawner_.run_as(owner_, check_errand, parcel_of({path, file}), short_patience)).bytes;
}

Result<> OwnersHands::empty(Fd directory) const {
  TRY(spawner_.run_as(owner_, empty_errand, Parcel::of(std::move(directory)), 30min));
  return {};
}

}  // namespace drover::files
