#pragma once

#include <algorithm>
#include <string>

#include "base/quantity.h"

namespace drover::os {

std::string host_name();

/// Changes at each boot.
std::string boot_id();

/// What this process may use, given its affinity and its cgroups' limits.
Milli usable_cpus();
Bytes usable_memory();

struct DiskSpace {
  Bytes total;
  Bytes free;

  /// What is left free for logs and the database.
  [[nodiscard]] Bytes margin() const { return std::min(mebibytes(256), Bytes{total.count / 20}); }
};
Result<DiskSpace> disk_space(const std::string& path);

/// Whether other hosts may see the same files: NFS, Lustre, GPFS, any FUSE mount and the like.
bool is_network_file_system(const std::string& path);

/// Raises the limit on open files as far as allowed, and returns it.
std::int64_t raise_descriptor_limit();

}  // namespace drover::os
