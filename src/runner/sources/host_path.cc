// Paths of the node, and the mounts that make a source read-only for a pod on the host.

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/path_rules.h"
#include "base/text.h"
#include "runner/sources/kinds.h"
#include "runner/sources/sources.h"

namespace drover::runner::sources {
namespace {

using protocol::Source;

std::vector<protocol::HostRoot> real_roots(std::vector<protocol::HostRoot> roots) {
  for (protocol::HostRoot& root : roots) {
    std::error_code error;
    std::string real = std::filesystem::canonical(root.path, error);
    if (!error) root.path = std::move(real);
  }
  return roots;
}

/// Nothing, unless it is what the source may be: a user's link must not steer root's mounts.
Fd open_to_protect(const Source& source, std::uint32_t owner) {
  if (!source.host_roots.empty()) {
    Result<Fd> place = open_host_path(source);
    return place ? std::move(*place) : Fd();
  }
  Fd place(::open(source.path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts{};
  if (!place || ::fstat(place.get(), &facts) != 0 || facts.st_uid != owner) place.reset();
  return place;
}

/// With all that is mounted below it, which needs Linux 5.12.
void mount_read_only(const Fd& place) {
  constexpr unsigned whole = AT_EMPTY_PATH | AT_RECURSIVE;
  const Fd tree(::open_tree(place.get(), "", whole | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
  mount_attr attributes{.attr_set = MOUNT_ATTR_RDONLY};
  if (!tree || ::mount_setattr(tree.get(), "", whole, &attributes, sizeof attributes) != 0) return;
  ::move_mount(tree.get(), "", place.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

}  // namespace

Result<Fd> open_host_path(const Source& source) {
  // Only as a directory does it wake an automounter.
  Fd place(::open(source.path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!place && errno == ENOTDIR) place.reset(::open(source.path.c_str(), O_PATH | O_CLOEXEC));
  if (!place || ::faccessat(AT_FDCWD, source.path.c_str(), R_OK, AT_EACCESS) != 0) {
    const int reason = errno;
    if (reason != ENOENT) {
      return fail_errno(formatted("cannot read {} on {}", source.path, this_node()), reason);
    }
    return fail(ErrorCode::NotFound, formatted("{} has no {}", this_node(), source.path),
                "have it made or mounted there, or choose a pool whose nodes have it");
  }
  std::error_code error;
  const std::string real =
      std::filesystem::read_symlink(formatted("/proc/self/fd/{}", place.get()), error);
  if (error) return fail_errno("cannot resolve " + source.path, error.value());
  const PathAccess access = access_to(real, real_roots(source.host_roots));
  if (access == PathAccess::write || (access == PathAccess::read && source.read_only)) return place;
  return fail(ErrorCode::Forbidden,
              formatted("on {}, {} leads to {}, which the server {}", this_node(), source.path,
                        printable(real),
                        access == PathAccess::none ? "does not allow" : "allows only read-only"),
              access == PathAccess::none ? "an administrator can add to dataSources.hostPaths"
                                         : "make the source read-only");
}

void protect(const protocol::Launch& launch) {
  if (!launch.setup || launch.has_containers() ||
      std::ranges::none_of(launch.setup->sources, &Source::read_only) || ::geteuid() != 0) {
    return;
  }
  // As a slave, it still sees what the machine mounts later, and the machine sees nothing of it.
  if (::unshare(CLONE_NEWNS) != 0 ||
      ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
      ::setgroups(launch.groups.size(), launch.groups.data()) != 0) {
    return;
  }
  // Paths are followed with the owner's rights, which on NFS may also be more than root's.
  const auto group = static_cast<gid_t>(::setfsgid(launch.gid));
  const auto user = static_cast<uid_t>(::setfsuid(launch.uid));
  for (const Source& source : launch.setup->sources) {
    if (!source.read_only) continue;
    if (const Fd place = open_to_protect(source, launch.uid)) mount_read_only(place);
  }
  ::setfsuid(user);
  ::setfsgid(group);
}

}  // namespace drover::runner::sources
