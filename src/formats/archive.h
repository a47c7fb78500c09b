#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/quantity.h"
#include "base/result.h"

namespace drover::formats {

/// Whether a file's name says that it is a zip or tar archive, compressed or not, in any letter
/// case. Names decide, because .pt, .npz and .xlsx files are zip archives that must stay whole.
bool is_archive_name(std::string_view name);

/// What may still be unpacked. Several archives can share one.
struct UnpackBudget {
  Bytes size;
  std::int64_t entries = 0;
};

/// Unpacks the archive open at `archive`, called `name` in errors, into the directory open at
/// `directory`. Nothing is written outside it or through a link, and no link that leads out of it
/// is made. Setuid bits are dropped; a device or an encrypted entry is refused. After an error the
/// directory may hold a part of the archive. Only `restore` sets `trusted`: it keeps numeric
/// owners and modes, and lets links point anywhere (they are still never written through).
Result<> unpack(int archive, std::string_view name, int directory, UnpackBudget& budget,
                bool trusted = false);

/// A file or a whole directory, and its path inside an archive.
struct PackedPath {
  std::string path;
  std::string name;
};

/// Streams a tar archive to `write`. Links inside a directory are stored, never followed, even if
/// one replaces a directory meanwhile. Sockets, pipes and devices are left out. A file that grows
/// while it is read is cut at the size that it had.
Result<> pack_tar(const std::vector<PackedPath>& paths, bool compress,
                  const std::function<Result<>(std::string_view)>& write);

/// Like `pack_tar` with compression, of exactly these paths in `directory`: one that is a directory
/// goes without what is in it.
Result<> pack_listed(const std::string& directory, const std::vector<std::string>& paths,
                     const std::function<Result<>(std::string_view)>& write);

}  // namespace drover::formats
