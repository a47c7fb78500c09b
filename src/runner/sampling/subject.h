#pragma once

#include <string>

namespace drover::runner::sampling {

/// What a Sampler measures. For what no cgroup counts, it looks at each of the processes.
struct Subject {
  /// Cgroups that hold all of it and nothing else. Either may be empty.
  std::string memory_cgroup;
  std::string cpu_cgroup;

  /// Processes outside those cgroups, or with none not below the caller, count too if they began
  /// with this "NAME=value". They are looked for only while `outsiders_sign` exists, if one is
  /// named.
  std::string outsiders_variable;
  std::string outsiders_sign;

  /// That of the container which the caller runs in, whichever of its processes that is.
  static Subject own_container();
};

}  // namespace drover::runner::sampling
