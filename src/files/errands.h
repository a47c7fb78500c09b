#pragma once

// What is done to a workload's files, always in a child that has its owner's rights and no more.
// A `path` is relative to the directory `root`, and may not lead out of it, by a link or otherwise.

#include "formats/archive.h"
#include "model/report.h"
#include "os/spawner.h"

namespace drover::files {

/// Has NFS forget which names it knew a directory to lack. For a child with its owner's rights.
void look_afresh(const std::string& directory);

class OwnersHands {
 public:
  OwnersHands(const os::Spawner& spawner, os::Identity owner)
      : spawner_(spawner), owner_(std::move(owner)) {}

  /// A directory's entries by name, or one file's.
  [[nodiscard]] Result<std::vector<FileEntry>> list(const std::string& root,
                                                    const std::string& path) const;

  /// A regular file, for reading.
  [[nodiscard]] Result<Fd> open(const std::string& root, const std::string& path) const;

  /// Copies `content` to `path` in one step, making its directories. It is on disk on return.
  [[nodiscard]] Result<> put(const std::string& root, const std::string& path, Fd content,
                             bool executable, bool may_replace) const;

  /// Unpacks an archive into `root`, and lowers the budget. It is on disk on return.
  [[nodiscard]] Result<> unpack(const std::string& root, const std::string& name, Fd archive,
                                formats::UnpackBudget& budget) const;

  /// The real path of a directory that the owner may enter, and write `file` in if one is named.
  [[nodiscard]] Result<std::string> check_directory(const std::string& path,
                                                    const std::string& file) const;

  /// Streams what the runs under `runs_dir` have made as a tar archive, with a folder for each
  /// index. Links are left out.
  [[nodiscard]] Result<> pack_runs(const std::string& runs_dir,
                                   const std::function<Result<>(std::string_view)>& write) const;

  /// Removes all that is in the directory.
  [[nodiscard]] Result<> empty(Fd directory) const;

 private:
  const os::Spawner& spawner_;
  os::Identity owner_;
};

}  // namespace drover::files
