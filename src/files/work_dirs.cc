#include "files/work_dirs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "files/disk.h"
#include "model/limits.h"
#include "os/file.h"

namespace drover::files {
namespace {

Result<> place(const OwnersHands& hands, const std::string& root, Uploads::Upload upload,
               formats::UnpackBudget& budget) {
  if (formats::is_archive_name(upload.name)) {
    return hands.unpack(root, upload.name, std::move(upload.file), budget);
  }
  if (upload.size > budget.size) {
    return fail(ErrorCode::TooLarge, quote(upload.name) + " is over the size limit for inputs",
                "keep large data on the server and read it in place, or raise limits.unpackedSize");
  }
  budget.size -= upload.size;
  return hands.put(root, upload.name, std::move(upload.file), upload.executable, false);
}

}  // namespace

Result<OwnersHands> WorkDirs::hands_of(std::uint32_t uid) const {
  return OwnersHands(spawner_, TRY(accounts_.of_uid(uid)).identity);
}

std::string WorkDirs::mark_of(const std::string& uuid) const {
  return formatted("{}/{}", home_.staging(), uuid);
}

Result<> WorkDirs::make(const std::string& uuid, std::uint32_t uid) const {
  const std::string path = home_.work_of(uuid);
  const os::Identity owner = TRY(accounts_.of_uid(uid)).identity;
  TRY(os::make_directory(path, 0700));
  if (uid != ::geteuid() && ::lchown(path.c_str(), owner.uid, owner.gid) != 0) {
    return fail_errno("cannot give " + path + " to its owner");
  }
  return os::sync_directory(home_.work());
}

Result<> WorkDirs::stage(const std::string& uuid, const std::string& user, std::uint32_t uid,
                         const std::vector<std::string>& inputs, Bytes limit) const {
  const OwnersHands hands = TRY(hands_of(uid));
  const Bytes room = TRY(room_for_new_work(home_));
  formats::UnpackBudget budget{std::min(limit, room), limits::archive_entries};
  TRY(os::open_file(mark_of(uuid), O_WRONLY | O_CREAT));
  TRY(make(uuid, uid));
  const Uploads uploads(home_);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Result<> placed = uploads.open(user, inputs[i]).and_then([&](Uploads::Upload upload) {
      return place(hands, home_.work_of(uuid), std::move(upload), budget);
    });
    if (placed) continue;
    Error& error = placed.error();
    error.field = formatted("inputs[{}]", i);
    if (error.code == ErrorCode::TooLarge) {
      error.message +=
          formatted(" ({}{} and {} files in all)", format_bytes_roughly(std::min(limit, room)),
                    room < limit ? ", which would fill the disk," : "", limits::archive_entries);
    }
    return placed;
  }
  return {};
}

Result<std::optional<std::string>> WorkDirs::make_way_for_log(const std::string& uuid) const {
  const auto inside = [&](std::string_view name) {
    return formatted("{}/{}", home_.work_of(uuid), name);
  };
  if (!os::exists(inside(combined_output_name))) return std::nullopt;
  std::string name;
  for (int number = 1; name.empty() || os::exists(inside(name)); ++number) {
    name = formatted("{}.{}", combined_output_name, number);
  }
  if (::rename(inside(combined_output_name).c_str(), inside(name).c_str()) != 0)
    return fail_errno("cannot create " + name);
  return name;
}

Result<> WorkDirs::restage(const std::string& uuid, const std::string& user, std::uint32_t uid,
                           const std::vector<std::string>& inputs, Bytes limit) const {
  if (inputs.empty() || os::exists(home_.work_of(uuid))) return {};
  Result<> staged = stage(uuid, user, uid, inputs, limit);
  if (!staged) (void)remove_directory(home_.work_of(uuid));
  keep(uuid);
  TRY(std::move(staged));
  TRY(make_way_for_log(uuid));
  return {};
}

void WorkDirs::keep(const std::string& uuid) const {
  ::unlink(mark_of(uuid).c_str());
}

Result<std::vector<std::string>> WorkDirs::unfinished() const {
  auto names = TRY(os::list_directory(home_.staging()));
  std::erase_if(names, [](const std::string& name) { return name.size() != uuid_length; });
  return names;
}

Result<> WorkDirs::remove(const std::string& uuid) const {
  if (uuid.size() != uuid_length) return fail(ErrorCode::Internal, quote(uuid) + " is no uuid");
  TRY(os::remove_tree(home_.logs_of(uuid)));
  TRY(remove_directory(home_.work_of(uuid)));
  keep(uuid);
  return {};
}

/// Its owner empties it, so nothing that they could not remove themselves is ever removed.
Result<> WorkDirs::remove_directory(const std::string& path) const {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || ::rmdir(path.c_str()) == 0) return {};
  if (!S_ISDIR(status.st_mode))
    return fail(ErrorCode::Conflict, path + " is no longer a directory");
  ::chmod(path.c_str(), S_IRWXU);
  Fd directory = TRY(os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  TRY(OwnersHands(spawner_, {status.st_uid, status.st_gid}).empty(std::move(directory)));
  if (::rmdir(path.c_str()) != 0) return fail_errno("cannot remove " + path);
  return {};
}

void WorkDirs::expire_logs(const std::string& uuid, TimePoint cutoff) const {
  const auto expire = [&](const std::string& directory, std::string_view name) {
    const std::string path = formatted("{}/{}", directory, name);
    if (os::modified_at(path) < cutoff) ::unlink(path.c_str());
  };
  expire(home_.work_of(uuid), combined_output_name);
  const std::string directory = home_.logs_of(uuid);
  for (const auto& name : os::list_directory(directory).value_or(std::vector<std::string>{}))
    expire(directory, name);
  ::rmdir(directory.c_str());
}

Result<std::string> WorkDirs::check(const WorkloadSpec& spec, const std::string& uuid,
                                    std::uint32_t uid) const {
  const auto check_one = [&](std::string_view field, const std::string& directory,
                             const std::string& file) -> Result<std::string> {
    Result<std::string> real = TRY(hands_of(uid)).check_directory(directory, file);
    if (real || real.error().code == ErrorCode::Unavailable) return real;
    // A workload that others must precede may rely on them for its directories.
    if (!spec.depends_on.empty()) return directory;
    const bool is_missing = real.error().code == ErrorCode::NotFound;
    return fail_field(field, real.error().message,
                      is_missing ? "create it first, or name another" : "name another");
  };
  std::string work_dir = spec.work_dir;
  // The caller's own directory is taken on trust, which keeps the usual submission quick.
  if (!work_dir.empty() && work_dir != spec.origin.directory)
    work_dir = TRY(check_one("workDir", work_dir, ""));
  for (const auto& [field, file] :
       {std::pair{"streams.output", spec.streams.output}, {"streams.error", spec.streams.error}}) {
    const std::string parent = os::parent_of(file);
    if (parent == "." || parent.find('%') != std::string::npos || file.starts_with("/dev/"))
      continue;
    TRY(check_one(
        field, parent.starts_with('/') ? parent : formatted("{}/{}", path_of(uuid, spec), parent),
        file.substr(file.rfind('/') + 1)));
  }
  return work_dir;
}

}  // namespace drover::files
