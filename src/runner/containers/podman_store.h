#pragma once

#include "base/fd.h"
#include "protocol/messages.h"

namespace drover::runner::containers {

/// Where podman keeps its state for one account's pods on this node.
///
/// Without root that is apart from the account's own. Its own runtime directory goes when it logs
/// out, after which podman would take running containers for dead; and the process that holds its
/// namespaces would end with whichever pod had started it.
struct PodmanStore {
  std::string directory;  ///< On the node's disk, for the owner alone.
  std::string images;     ///< Empty for root, who uses podman's own.
  std::string home;       ///< One that exists.

  static PodmanStore of(const protocol::Launch& launch);

  [[nodiscard]] std::string runtime_directory() const { return directory + "/run"; }

  /// Makes the directories, forgets what was there before the node's last boot, and keeps others
  /// that call it waiting for as long as the result is open.
  [[nodiscard]] Result<Fd> open() const;
};

}  // namespace drover::runner::containers
