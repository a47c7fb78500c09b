#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "model/report.h"

namespace drover::engines {

struct RemoteWorkload {
  std::int64_t id = 0;
  std::string uuid;
  KubernetesPlace place;
};

/// A working directory that only its engine can reach. Paths are relative to it, and cannot lead
/// out of it. Every call waits.
class RemoteFiles {
 public:
  virtual ~RemoteFiles() = default;

  /// A directory's entries by name, or one file's.
  virtual Result<std::vector<FileEntry>> list(const std::string& path) = 0;

  /// Of a regular file.
  virtual Result<std::int64_t> size(const std::string& path) = 0;

  /// Up to `most` bytes; none at the file's end.
  virtual Result<std::string> read(const std::string& path, std::int64_t offset,
                                   std::int64_t most) = 0;

  /// Copies `content` to `path` in one step, making its directories.
  virtual Result<> put(const std::string& path, Fd content, bool executable) = 0;
};

}  // namespace drover::engines
