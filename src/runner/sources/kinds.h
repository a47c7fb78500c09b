#pragma once

// The kinds of data source, each in a file of its own. No error names its source: `fetch` does.

#include "base/fd.h"
#include "runner/setup.h"

namespace drover::runner::sources {

/// Only for naming it (O_PATH). It is refused unless its real path is within one of its roots.
Result<Fd> open_host_path(const protocol::Source& source);

/// A copy in the making. Both directories are new, and on one file system.
struct Fetch {
  const protocol::Launch& launch;
  std::string directory;
  std::string scratch;
  TellProgress tell;  ///< Takes a few words on how far it is.
  TellProgress warn;  ///< Takes a line for the log.
};

Result<> clone_repository(const protocol::Repository& repository, const Fetch& copy);
Result<> copy_bucket(const protocol::Bucket& bucket, const Fetch& copy);

/// Has `fill` make the copy, unless it is there. It appears whole or not at all, and those who come
/// meanwhile wait for it.
Result<> copy_once(const protocol::Source& source, Fetch copy,
                   const std::function<Result<>(const Fetch&)>& fill);

/// Takes the write permissions from a tree.
Result<> forbid_writing(const std::string& directory);

/// "node NAME".
std::string this_node();

}  // namespace drover::runner::sources
