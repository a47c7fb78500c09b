// One copy for all the pods, runs and attempts of a workload.

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/random.h"
#include "base/text.h"
#include "os/byte_locks.h"
#include "os/file.h"
#include "runner/sources/kinds.h"

namespace drover::runner::sources {
namespace {

namespace fs = std::filesystem;

void discard(const std::string& directory) {
  ::chmod(directory.c_str(), S_IRWXU);
  (void)os::remove_tree(directory);
}

Result<> fill_and_publish(const protocol::Source& source, const Fetch& copy,
                          const std::function<Result<>(const Fetch&)>& fill) {
  for (const std::string& directory : {copy.directory, copy.scratch}) {
    if (::mkdir(directory.c_str(), 0777) != 0) return fail_errno("cannot create " + directory);
  }
  const Fd directory = TRY(os::open_file(copy.directory, O_RDONLY | O_DIRECTORY));
  TRY(fill(copy));
  if (source.read_only) TRY(forbid_writing(copy.directory));
  // Or a power cut could leave the name on disk without the data.
  if (::syncfs(directory.get()) != 0) return fail_errno("cannot write the copy");
  if (::rename(copy.directory.c_str(), source.path.c_str()) == 0 || errno == ENOTEMPTY ||
      errno == EEXIST) {
    return {};
  }
  return fail_errno("cannot create " + source.path);
}

}  // namespace

Result<> forbid_writing(const std::string& directory) {
  constexpr fs::perms writing =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  std::error_code error;
  fs::permissions(directory, writing, fs::perm_options::remove, error);
  fs::recursive_directory_iterator entry;
  if (!error) entry = fs::recursive_directory_iterator(directory, error);
  while (!error && entry != fs::end(entry)) {
    if (!entry->is_symlink(error) && !error) {
      fs::permissions(entry->path(), writing, fs::perm_options::remove, error);
    }
    if (!error) entry.increment(error);
  }
  if (error) return fail_errno("cannot make it read-only", error.value());
  return {};
}

Result<> copy_once(const protocol::Source& source, Fetch copy,
                   const std::function<Result<>(const Fetch&)>& fill) {
  if (os::exists(source.path)) return {};
  const std::string parent = os::parent_of(source.path);
  const std::string stem = formatted(".{}.", source.path.substr(parent.size() + 1));
  TRY(os::make_directory(os::parent_of(parent), 0700));
  TRY(os::make_directory(parent, 0755));

  const Fd lock = TRY(os::open_file(formatted("{}/{}lock", parent, stem), O_RDWR | O_CREAT));
  if (os::holder_of_byte(lock.get(), 0)) copy.tell("waiting for another pod's copy");
  // On a file system with no locks, each pod makes a copy, and the first to finish wins.
  const bool is_alone = os::lock_byte(lock.get(), 0).has_value();
  const std::string partial = stem + "partial-";
  // A listing, since NFS remembers for a while that the name was missing.
  for (const std::string& name : TRY(os::list_directory(parent))) {
    const std::string path = formatted("{}/{}", parent, name);
    if (path == source.path) return {};
    if (is_alone && name.starts_with(partial)) discard(path);
  }

  copy.directory = formatted("{}/{}{}", parent, partial, to_hex(random_bytes(8)));
  copy.scratch = copy.directory + "-scratch";
  copy.tell("connecting");
  Result<> made = fill_and_publish(source, copy, fill);
  discard(copy.scratch);
  discard(copy.directory);
  return made;
}

}  // namespace drover::runner::sources
