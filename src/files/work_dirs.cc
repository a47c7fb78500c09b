#include "files/work_dirs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/mapping.h"
#include "base/random.h"
#include "base/text.h"
#include "files/disk.h"
#include "files/upkeep.h"
#include "model/limits.h"
#include "os/file.h"

namespace drover::files {
namespace {

constexpr std::uint32_t no_group = 65534;

/// Holds the inputs of workloads that have no account. Distributions give it to none, whereas
/// `nobody` may be what some user's work runs as.
constexpr std::uint32_t stager = 65533;

/// What the mark of an unfinished directory holds, if that is in a pool's workDir.
struct Mark {
  std::uint32_t uid = 0;
  std::string shared_dir;
};
DROVER_RECORD(Mark, (), uid, shared_dir)

Upkeep upkeep_of(const WorkPlace& place, const os::Spawner& spawner, os::Identity owner) {
  return {spawner, std::move(owner), place.shared_home(), place.uuid};
}

Result<> put_input(const OwnersHands& hands, const std::string& root, Uploads::Upload upload,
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

Result<os::Identity> WorkDirs::identity_of(std::uint32_t uid) const {
  if (uid != no_account) return TRY(accounts_.of_uid(uid)).identity;
  if (::geteuid() == 0) return os::Identity{stager, no_group};
  return TRY(accounts_.of_uid(::geteuid())).identity;
}

Result<OwnersHands> WorkDirs::hands_of(std::uint32_t uid) const {
  return OwnersHands(spawner_, TRY(identity_of(uid)));
}

std::string WorkDirs::mark_of(const std::string& uuid) const {
  return formatted("{}/{}", home_.staging(), uuid);
}

os::Identity WorkDirs::identity_for_clearing(std::uint32_t uid) const {
  return identity_of(uid).value_or(os::Identity{uid, no_group});
}

Result<> WorkDirs::make(const WorkPlace& place) const {
  const os::Identity owner = TRY(identity_of(place.uid));
  if (place.is_shared()) return upkeep_of(place, spawner_, owner).make_directory();
  const std::string path = own_path(place);
  TRY(os::make_directory(path, 0700));
  if (owner.uid != ::geteuid() && ::lchown(path.c_str(), owner.uid, owner.gid) != 0) {
    return fail_errno("cannot give " + path + " to its owner");
  }
  return os::sync_directory(home_.work());
}

Result<bool> WorkDirs::is_made(const WorkPlace& place) const {
  if (!place.is_shared()) return os::exists(own_path(place));
  return upkeep_of(place, spawner_, TRY(identity_of(place.uid))).has_directory();
}

Result<> WorkDirs::mark(const WorkPlace& place) const {
  const Fd file = TRY(os::open_file(mark_of(place.uuid), O_WRONLY | O_CREAT));
  if (!place.is_shared()) return {};
  // Another file system outlives this machine's crash, so the mark must too.
  TRY(os::write_all(file.get(), to_json(Mark{place.uid, place.shared_dir})));
  if (::fsync(file.get()) != 0) return fail_errno("cannot write " + mark_of(place.uuid));
  return os::sync_directory(home_.staging());
}

Result<std::optional<std::string>> WorkDirs::stage(const WorkPlace& place, const std::string& user,
                                                   const std::vector<std::string>& inputs,
                                                   Bytes limit) const {
  const os::Identity owner = TRY(identity_of(place.uid));
  const OwnersHands hands(spawner_, owner);
  const Bytes room = place.is_shared() ? limit : TRY(room_for_new_work(home_));
  formats::UnpackBudget budget{std::min(limit, room), limits::archive_entries};
  TRY(mark(place));
  TRY(make(place));
  if (inputs.empty()) return std::nullopt;
  const Uploads uploads(home_);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Result<> placed = uploads.open(user, inputs[i]).and_then([&](Uploads::Upload upload) {
      return put_input(hands, own_path(place), std::move(upload), budget);
    });
    if (placed) continue;
    Error& error = placed.error();
    error.field = formatted("inputs[{}]", i);
    if (error.code == ErrorCode::TooLarge) {
      error.message +=
          formatted(" ({}{} and {} files in all)", format_bytes_roughly(std::min(limit, room)),
                    room < limit ? ", which would fill the disk," : "", limits::archive_entries);
    }
    return fail(std::move(error));
  }
  return place.is_shared() ? upkeep_of(place, spawner_, owner).make_way_for_log()
                           : make_way_for_log(own_path(place));
}

Result<> WorkDirs::restage(const WorkPlace& place, const std::string& user,
                           const WorkloadSpec& spec, Bytes limit) const {
  if (!needs_staging(place, spec) || TRY(is_made(place))) return {};
  auto staged = stage(place, user, spec.inputs, limit);
  if (!staged) (void)remove_directory(place);
  keep(place.uuid);
  TRY(std::move(staged));
  return {};
}

void WorkDirs::keep(const std::string& uuid) const {
  ::unlink(mark_of(uuid).c_str());
}

Result<std::vector<WorkPlace>> WorkDirs::unfinished() const {
  std::vector<WorkPlace> places;
  for (const std::string& name : TRY(os::list_directory(home_.staging()))) {
    if (name.size() != uuid_length) continue;
    // Nothing is made in a workDir until its mark is whole.
    const Mark noted = from_own_json<Mark>(TRY(os::read_file(mark_of(name)))).value_or(Mark{});
    places.push_back({name, noted.uid, noted.shared_dir});
  }
  return places;
}

Result<> WorkDirs::remove(const WorkPlace& place) const {
  if (place.uuid.size() != uuid_length) {
    return fail(ErrorCode::Internal, quote(place.uuid) + " is no uuid");
  }
  TRY(os::remove_tree(home_.logs_of(place.uuid)));
  TRY(os::remove_tree(home_.outputs_of(place.uuid)));
  if (place.is_shared()) {
    const Upkeep upkeep = upkeep_of(place, spawner_, identity_for_clearing(place.uid));
    TRY(upkeep.remove_logs());
    TRY(upkeep.remove_attempts());
  }
  TRY(remove_directory(place));
  keep(place.uuid);
  return {};
}

/// Its owner empties it, so nothing that they could not remove themselves is ever removed.
Result<> WorkDirs::remove_directory(const WorkPlace& place) const {
  if (place.is_shared()) {
    return upkeep_of(place, spawner_, identity_for_clearing(place.uid)).remove_directory();
  }
  const std::string path = own_path(place);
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

Result<Fd> WorkDirs::open_log(const WorkPlace& place, const LogName& name) const {
  const auto path_in = [&](const Home& home) {
    const std::string log = home.log_of(place.uuid, name.position, name.attempt, name.rank);
    return name.container.empty() ? log : Home::log_of_container(log, name.container);
  };
  Result<Fd> here = os::open_file(path_in(home_), O_RDONLY);
  if (here || !place.is_shared() || here.error().code != ErrorCode::NotFound) return here;
  return upkeep_of(place, spawner_, TRY(identity_of(place.uid)))
      .open_log(path_in(place.shared_home()));
}

GrowingFile WorkDirs::growing_log(const WorkPlace& place, const LogName& name,
                                  std::size_t count) const {
  GrowingFile::Opener open = [this, place, name] { return open_log(place, name); };
  return place.is_shared() ? GrowingFile::written_afar(std::move(open), count)
                           : GrowingFile(std::move(open));
}

Result<> WorkDirs::expire_logs(const WorkPlace& place, TimePoint cutoff) const {
  remove_old_logs(home_, place.uuid, cutoff);
  if (!place.is_shared()) return {};
  return upkeep_of(place, spawner_, identity_for_clearing(place.uid)).remove_old_logs(cutoff);
}

Result<std::string> WorkDirs::check(const WorkloadSpec& spec, const WorkPlace& place) const {
  if (place.uid == no_account) return spec.work_dir;  // Its paths are not this machine's.
  const auto check_one = [&](std::string_view field, const std::string& directory,
                             const std::string& file) -> Result<std::string> {
    Result<std::string> real = TRY(hands_of(place.uid)).check_directory(directory, file);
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
        field, parent.starts_with('/') ? parent : formatted("{}/{}", path_of(place, spec), parent),
        file.substr(file.rfind('/') + 1)));
  }
  return work_dir;
}

}  // namespace drover::files
