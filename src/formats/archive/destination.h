#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace drover::formats {

/// The names that lead from a destination down to an entry. None is empty, "." or "..".
using EntryPath = std::vector<std::string>;

/// Refuses a name that is absolute, has "..", or is too long. "./" gives an empty path.
Result<EntryPath> parse_entry_path(std::string_view name);

/// A directory whose contents are reached one name at a time, never through a link.
class Destination {
 public:
  explicit Destination(int directory) : root_(directory) {}

  [[nodiscard]] Result<Fd> open_directory(const EntryPath& path) const;

  /// The directory that holds `path`, made if need be. It stays open until the next call.
  Result<int> parent_of(const EntryPath& path);

  /// How many directories parent_of has made since this was last asked.
  std::int64_t take_directories_made() { return std::exchange(directories_made_, 0); }

  /// Refuses a link at `path` that leads out, or that some later link could make lead out.
  [[nodiscard]] Result<> check_link(const EntryPath& path, std::string_view target) const;

 private:
  int root_;
  EntryPath parent_path_;
  Fd parent_;
  std::int64_t directories_made_ = 0;
};

}  // namespace drover::formats
