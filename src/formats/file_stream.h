#pragma once

// Tar archives of regular files alone, which are made and read as they stream.

#include "base/time.h"
#include "formats/archive.h"

namespace drover::formats {

/// Adds the files under one more directory.
using AddFiles = std::function<Result<>(const PackedPath&)>;

/// Like `pack_tar`, of the directories that `choose` adds. It leaves out links, and passes over a
/// directory that has gone.
Result<> pack_files(const std::function<Result<>(const AddFiles&)>& choose,
                    const std::function<Result<>(std::string_view)>& write);

/// A file that is on no disk of this machine.
struct DistantFile {
  std::string name;  ///< In the archive.
  std::int64_t size = 0;
  TimePoint modified_at;
  bool executable = false;
  std::function<Result<std::string>(std::int64_t offset)> read;  ///< A piece; none at its end.
};
using AddDistantFile = std::function<Result<>(const DistantFile&)>;

/// The same, of the files that `choose` adds. It passes over one that is not found.
Result<> pack_distant_files(const std::function<Result<>(const AddDistantFile&)>& choose,
                            const std::function<Result<>(std::string_view)>& write);

struct Extracted {
  std::int64_t files = 0;
  Bytes size;
};

/// Writes the files of the archive at `stream` into `directory`, in place of any that have their
/// names. Nothing is written outside it or through a link.
Result<Extracted> extract_files(int stream, int directory);

}  // namespace drover::formats
