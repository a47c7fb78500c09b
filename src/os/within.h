#pragma once

// Files below a directory. A `path` is relative to `root`, and may not lead out of it, by a link or
// otherwise. That guards against mistakes: what guards other people's files is the caller's rights.

#include <functional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/fd.h"
#include "base/time.h"

namespace drover::os {

BOOST_DEFINE_ENUM_CLASS(EntryType, file, directory, link, other)

/// Its JSON is read as the API's FileEntry.
struct DirectoryEntry {
  std::string name;
  EntryType type = EntryType::file;
  std::int64_t size = 0;
  TimePoint modified_at;
  bool executable = false;
};
DROVER_RECORD(DirectoryEntry, (), name, type, size, modified_at, executable)

/// With every link resolved. An error begins with `shown`.
Result<std::string> real_path(const std::string& path, std::string_view shown);

/// A directory's entries in no order, or one file's.
Result<std::vector<DirectoryEntry>> list_within(const std::string& root, const std::string& path);

/// A regular file, for reading.
Result<Fd> open_within(const std::string& root, const std::string& path);

/// Has `write` fill a file, which then appears at `path` in one step, and is on disk. It makes the
/// directories on the way.
Result<> put_within(const std::string& root, const std::string& path, bool executable,
                    bool may_replace, const std::function<Result<>(int file)>& write);

}  // namespace drover::os
