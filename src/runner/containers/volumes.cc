#include "runner/containers/volumes.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/path_rules.h"
#include "os/directories.h"
#include "os/file.h"
#include "runner/containers/runtime.h"

namespace drover::runner::containers {
namespace {

using protocol::Container;
using protocol::Mount;

/// A container may change to another user. The directory of all volumes keeps the host's users out.
constexpr mode_t open_to_all = 0777;

Result<> write_file(const protocol::VolumeFile& given) {
  TRY(os::make_directories(os::parent_of(given.path), 0755));
  const Fd file = TRY(os::open_file(given.path, O_WRONLY | O_CREAT | O_EXCL));
  ::fchmod(file.get(), static_cast<mode_t>(given.mode));
  return os::write_all(file.get(), given.content);
}

/// No runtime can make a mount point in a volume that it has mounted read-only.
Result<> make_mount_point(const Mount& inner, const Mount& outer) {
  const std::string path = outer.source + inner.target.substr(outer.target.size());
  struct stat facts{};
  if (os::exists(path) || ::stat(inner.source.c_str(), &facts) != 0) return {};
  if (S_ISDIR(facts.st_mode)) return os::make_directories(path, 0755);
  return write_file({.path = path, .mode = 0644});
}

Result<> make_mount_points(const protocol::Launch& launch, const Container& container) {
  const std::string& volumes_dir = launch.setup->containers.volumes_dir;
  const std::vector<Mount> mounts = mounts_of(launch, container);
  for (const Mount& inner : mounts) {
    const Mount* outer = nullptr;  // In their order, the last is the nearest.
    for (const Mount& other : mounts) {
      if (&other != &inner && lies_within(inner.target, other.target)) outer = &other;
    }
    if (outer != nullptr && lies_within(outer->source, volumes_dir)) {
      TRY(make_mount_point(inner, *outer));
    }
  }
  return {};
}

}  // namespace

Result<> make_volumes(const protocol::Launch& launch) {
  const protocol::Containers& containers = launch.setup->containers;
  std::vector<Container> list = containers.list;
  if (containers.rank) list.push_back(*containers.rank);
  std::erase_if(list, [](const Container& container) { return container.mounts.empty(); });
  if (list.empty()) return {};
  TRY(os::make_directory(containers.volumes_dir, 0700));
  for (const protocol::VolumeFile& file : containers.volume_files) TRY(write_file(file));
  for (const Container& container : list) {
    for (const Mount& mount : container.mounts)
      TRY(os::make_directories(mount.source, open_to_all));
  }
  for (const Container& container : list) TRY(make_mount_points(launch, container));
  return {};
}

}  // namespace drover::runner::containers
