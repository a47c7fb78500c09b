#include "files/upkeep.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <vector>

#include "base/mapping.h"
#include "base/text.h"
#include "files/errands.h"
#include "os/file.h"
#include "os/own_directory.h"

namespace drover::files {
namespace {

using os::Parcel;

constexpr Duration patience = 1min;
constexpr Duration patience_for_removal = 30min;

// All errands but the last take a path as their request.

Result<Parcel> make_errand(const Parcel& request) {
  const std::string parent = os::parent_of(request.bytes);
  TRY(os::make_directory(parent, S_IRWXU));
  TRY(os::make_directory(request.bytes, S_IRWXU));
  TRY(os::sync_directory(parent));
  return Parcel{};
}

Result<Parcel> exists_errand(const Parcel& request) {
  if (os::exists(request.bytes)) return Parcel{"there"};
  if (errno != ENOENT) return fail_errno("cannot look for " + printable(request.bytes));
  return Parcel{};
}

Result<Parcel> make_way_errand(const Parcel& request) {
  return Parcel{TRY(make_way_for_log(request.bytes)).value_or("")};
}

Result<Parcel> open_log_errand(const Parcel& request) {
  const std::string& path = request.bytes;
  look_afresh(os::parent_of(os::parent_of(path)));
  look_afresh(os::parent_of(path));
  Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
  if (!file && errno != ELOOP && errno != ENXIO) {
    return fail_errno("cannot open " + printable(path));
  }
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return fail(ErrorCode::Invalid, formatted("the log {} is not a regular file", printable(path)),
                "something has taken its place; put the log back, or remove that");
  }
  return Parcel::of(std::move(file));
}

Result<Parcel> remove_errand(const Parcel& request) {
  const char* path = request.bytes.c_str();
  struct stat status{};
  const bool is_there = ::lstat(path, &status) == 0;
  if (is_there && S_ISDIR(status.st_mode)) {
    ::chmod(path, S_IRWXU);
    TRY(os::remove_tree(request.bytes));
  } else if (is_there ? ::unlink(path) != 0 : errno != ENOENT) {
    return fail_errno("cannot remove " + printable(request.bytes));
  }
  return Parcel{};
}

/// Its path is that of a directory's entry, but for the beginning of the name.
Result<Parcel> remove_by_ending_errand(const Parcel& request) {
  const std::string directory = os::parent_of(request.bytes);
  const std::string ending = request.bytes.substr(directory.size() + 1);
  for (const auto& name : os::list_directory(directory).value_or(std::vector<std::string>{})) {
    if (name.ends_with(ending)) TRY(remove_errand({formatted("{}/{}", directory, name)}));
  }
  return Parcel{};
}

struct Expiry {
  std::string home;
  std::string uuid;
  TimePoint cutoff;
};
DROVER_RECORD(Expiry, (), home, uuid, cutoff)

Result<Parcel> expire_errand(const Parcel& request) {
  const Expiry expiry = TRY(from_own_json<Expiry>(request.bytes));
  remove_old_logs(Home(expiry.home), expiry.uuid, expiry.cutoff);
  return Parcel{};
}

}  // namespace

Result<std::optional<std::string>> make_way_for_log(const std::string& directory) {
  const auto inside = [&](std::string_view name) { return formatted("{}/{}", directory, name); };
  if (!os::exists(inside(combined_output_name))) return std::nullopt;
  std::string name;
  for (int number = 1; name.empty() || os::exists(inside(name)); ++number) {
    name = formatted("{}.{}", combined_output_name, number);
  }
  if (::rename(inside(combined_output_name).c_str(), inside(name).c_str()) != 0)
    return fail_errno("cannot create " + name);
  return name;
}

void remove_old_logs(const Home& home, const std::string& uuid, TimePoint cutoff) {
  const auto expire = [&](const std::string& path, bool is_only_the_copy) {
    const Result<Fd> directory = os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!directory) return;
    std::vector<std::string> names{std::string(combined_output_name)};
    if (!is_only_the_copy) names = os::list_directory(directory->get()).value_or(names);
    for (const std::string& name : names) {
      if (os::modified_at(formatted("{}/{}", path, name)) < cutoff) {
        ::unlinkat(directory->get(), name.c_str(), 0);
      }
    }
  };
  expire(home.work_of(uuid), true);
  expire(home.logs_of(uuid), false);
  ::rmdir(home.logs_of(uuid).c_str());
}

Result<Parcel> Upkeep::run(os::Spawner::Errand errand, std::string request) const {
  return spawner_.run_as(owner_, errand, {std::move(request)}, patience);
}

Result<> Upkeep::make_directory() const {
  TRY(os::ensure_own_directory(spawner_, owner_, home_.root()));
  TRY(run(make_errand, home_.work_of(uuid_)));
  return {};
}

Result<bool> Upkeep::has_directory() const {
  return !TRY(run(exists_errand, home_.work_of(uuid_))).bytes.empty();
}

Result<std::optional<std::string>> Upkeep::make_way_for_log() const {
  std::string name = TRY(run(make_way_errand, home_.work_of(uuid_))).bytes;
  if (name.empty()) return std::nullopt;
  return name;
}

Result<Fd> Upkeep::open_log(const std::string& path) const {
  Parcel reply = TRY(run(open_log_errand, path));
  if (reply.files.empty()) return fail(ErrorCode::Internal, "a helper process sent no file");
  return std::move(reply.files[0]);
}

Result<> Upkeep::remove_old_logs(TimePoint cutoff) const {
  TRY(run(expire_errand, to_json(Expiry{home_.root(), uuid_, cutoff})));
  return {};
}

Result<> Upkeep::remove(const std::string& path) const {
  TRY(spawner_.run_as(owner_, remove_errand, {path}, patience_for_removal));
  return {};
}

Result<> Upkeep::remove_directory() const {
  return remove(home_.work_of(uuid_));
}

Result<> Upkeep::remove_logs() const {
  return remove(home_.logs_of(uuid_));
}

Result<> Upkeep::remove_attempts() const {
  TRY(run(remove_by_ending_errand, home_.attempt_of(uuid_)));
  return {};
}

}  // namespace drover::files
