#include "runner/containers/podman_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "os/directories.h"
#include "os/file.h"
#include "os/machine.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

bool is_own_directory(const std::string& path) {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) &&
         facts.st_uid == ::geteuid() && ::access(path.c_str(), W_OK) == 0;
}

}  // namespace

PodmanStore PodmanStore::of(const protocol::Launch& launch) {
  PodmanStore store{.directory = formatted("/var/tmp/drover-podman-{}", launch.uid),
                    .home = value_in(launch.environment, "HOME").value_or("")};
  const bool has_home = store.home.starts_with('/') && is_own_directory(store.home);
  if (!has_home) store.home = store.directory;
  if (launch.uid == 0) return store;
  store.images = store.home + "/.local/share/drover-podman";
  // Layers need owners and attributes that a network file system does not keep, and a mount's
  // options cannot name a path with a comma or a colon.
  if (!has_home || store.home.find_first_of(",:") != std::string::npos ||
      os::is_network_file_system(os::exists(store.images) ? store.images : store.home)) {
    store.images = store.directory + "/images";
  }
  return store;
}

Result<Fd> PodmanStore::open() const {
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
    return fail_errno("cannot make " + directory);
  }
  struct stat facts{};
  if (::lstat(directory.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) ||
      facts.st_uid != ::geteuid()) {
    return fail(ErrorCode::Forbidden, directory + " is not a directory of the owner's",
                "ask an administrator to remove it");
  }
  Fd lock = TRY(os::open_file(directory + "/lock", O_RDWR | O_CREAT));
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return fail_errno("cannot lock " + directory);
  }
  const std::string boot = os::boot_id();
  if (os::read_file(directory + "/boot").value_or("") != boot) {
    // podman learns of a boot from finding this empty.
    (void)os::remove_tree(runtime_directory());
    TRY(os::replace_file(directory + "/boot", boot, 0600));
  }
  TRY(os::make_directories(runtime_directory(), 0700));
  if (!images.empty()) TRY(os::make_directories(images, 0700));
  return lock;
}

}  // namespace drover::runner::containers
