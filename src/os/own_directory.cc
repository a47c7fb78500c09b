#include "os/own_directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::os {
namespace {

constexpr Duration patience = 1min;
constexpr mode_t parent_mode = 0755;

Result<> make_parent(const std::string& parent) {
  Result<> made = make_directory(parent, parent_mode);
  if (!made) {
    made.error().hint =
        "create it by hand, with mode 1777 if it is on NFS and serves several accounts; or change "
        "the pool's workDir";
  }
  return made;
}

Failure not_the_owners(const std::string& path, std::string_view what) {
  return fail(ErrorCode::Conflict, formatted("{} is {}", printable(path), what),
              "move it out of the way, or have an administrator do that");
}

/// The first directory on the way to `path` that this account may not enter; empty for none.
std::string closed_on_way_to(const std::string& path) {
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    std::string above = path.substr(0, end);
    if (::faccessat(AT_FDCWD, above.c_str(), X_OK, AT_EACCESS) != 0 && errno == EACCES)
      return above;
  }
  return "";
}

Result<Parcel> claim_errand(const Parcel& request) {
  const std::string& path = request.bytes;
  const bool is_new = ::mkdir(path.c_str(), S_IRWXU) == 0;
  const int refusal = errno;
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    const int cause = is_new ? errno : refusal;
    const std::string closed = printable(closed_on_way_to(path));
    if (closed.empty()) return fail_errno("cannot create " + printable(path), cause);
    return fail(
        ErrorCode::Forbidden,
        formatted("user {} may not enter {}, and so cannot reach {}", ::geteuid(), closed,
                  printable(path)),
        formatted("have its owner run `chmod o+x {}`, or change the pool's workDir", closed));
  }
  if (S_ISLNK(status.st_mode)) return not_the_owners(path, "a link, and not a directory");
  if (!S_ISDIR(status.st_mode)) return not_the_owners(path, "not a directory");
  if (status.st_uid != ::geteuid() && is_new) {
    ::rmdir(path.c_str());
    return fail(ErrorCode::Forbidden,
                formatted("the file system of {} gives the files of user {} to user {}",
                          printable(path), ::geteuid(), status.st_uid),
                "submit from an ordinary account, or change the workDir");
  }
  if (status.st_uid != ::geteuid()) {
    return not_the_owners(
        path, formatted("owned by user {}, and not by user {}", status.st_uid, ::geteuid()));
  }
  if ((status.st_mode & ACCESSPERMS) != S_IRWXU &&
      ::chmod(path.c_str(), (status.st_mode & S_ISGID) | S_IRWXU) != 0) {
    return fail_errno("cannot close " + printable(path) + " to others");
  }
  return Parcel{};
}

/// For the server's own account, which may make the parent too.
Result<Parcel> claim_with_parent_errand(const Parcel& request) {
  TRY(make_parent(parent_of(request.bytes)));
  return claim_errand(request);
}

struct Gift {
  std::string path;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
};
DROVER_RECORD(Gift, (), path, uid, gid)

/// Gives away only an empty directory of root's, which may be one that a crash left.
Result<Parcel> give_errand(const Parcel& request) {
  const Gift gift = TRY(from_own_json<Gift>(request.bytes));
  TRY(make_parent(parent_of(gift.path)));
  const bool is_new = ::mkdir(gift.path.c_str(), S_IRWXU) == 0;
  const Result<Fd> directory = open_file(gift.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  struct stat status{};
  if (!directory || ::fstat(directory->get(), &status) != 0 || status.st_uid == gift.uid) {
    return Parcel{};
  }
  const auto names = list_directory(directory->get());
  const bool is_given = status.st_uid == 0 && names && names->empty() &&
                        ::fchown(directory->get(), gift.uid, gift.gid) == 0;
  if (!is_given && is_new) ::rmdir(gift.path.c_str());
  return Parcel{};
}

Result<> with_hint(Result<Parcel> outcome, const std::string& path) {
  if (outcome) return {};
  if (outcome.error().hint.empty()) {
    outcome.error().hint = formatted(
        "the workload's account must be able to enter {}; where the server cannot give away "
        "directories, as on NFS, create that with mode 1777",
        printable(parent_of(path)));
  }
  return fail(std::move(outcome.error()));
}

}  // namespace

Result<> ensure_own_directory(const Spawner& spawner, const Identity& owner,
                              const std::string& path) {
  if (owner.uid == ::geteuid()) {
    return with_hint(spawner.run_as(owner, claim_with_parent_errand, {path}, patience), path);
  }
  // The owner goes first: what a squashed root makes is nobody's, and cannot be given away.
  Result<Parcel> claimed = spawner.run_as(owner, claim_errand, {path}, patience);
  if (!claimed && claimed.error().code != ErrorCode::Unavailable) {
    TRY(spawner.run_as({::geteuid()}, give_errand, {to_json(Gift{path, owner.uid, owner.gid})},
                       patience));
    claimed = spawner.run_as(owner, claim_errand, {path}, patience);
  }
  return with_hint(std::move(claimed), path);
}

}  // namespace drover::os
