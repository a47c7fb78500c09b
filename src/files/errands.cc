#include "files/errands.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "os/within.h"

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

Result<Parcel> list_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  return Parcel{to_json(TRY(os::list_within(order.root, order.path)))};
}

Result<Parcel> open_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  look_afresh(os::parent_of(formatted("{}/{}", order.root, order.path)));
  return Parcel::of(TRY(os::open_within(order.root, order.path)));
}

Result<> copy_all(int from, int to, const std::string& name) {
  for (off_t offset = 0;;) {
    const auto copied = ::sendfile(to, from, &offset, 1U << 30U);
    if (copied < 0) return fail_errno("cannot write " + quote(name));
    if (copied == 0) return {};
  }
}

Result<Parcel> put_errand(const Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  ::umask(usual_umask);
  TRY(os::put_within(order.root, order.path, order.executable, order.may_replace, [&](int file) {
    return copy_all(request.files.at(0).get(), file, order.path);
  }));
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
  return Parcel{TRY(os::real_path(order.root, doing))};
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
