#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/quantity.h"

namespace drover::os {

/// Where to make a pod's cgroups, and what they allow. A purpose with no parent is left out.
struct CgroupPlan {
  std::string members_parent;
  std::string memory_parent;
  std::string cpu_parent;
  std::string devices_parent;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::vector<int> denied_gpus;    ///< The N of /dev/nvidiaN.
  bool has_inner_cgroups = false;  ///< Its processes may make cgroups beneath its own.
  std::string accounting_parent;   ///< Of v1's cpuacct controller.

  bool operator==(const CgroupPlan&) const = default;
};

/// The cgroups of one pod: one under v2, up to five under v1. They are removed with it.
class Cgroup {
 public:
  static Result<Cgroup> create(const CgroupPlan& plan, const std::string& name);

  /// That of the container which this process runs in, for `out_of_memory_kills` alone.
  static Cgroup of_own_container();

  Cgroup(Cgroup&&) = default;
  Cgroup& operator=(Cgroup&&) = delete;
  ~Cgroup();

  /// Moves the calling process in; it must have one thread. A parent that moved its child would
  /// stall for milliseconds.
  [[nodiscard]] Result<> join() const;

  [[nodiscard]] const std::vector<std::string>& directories() const { return directories_; }

  /// Where its memory and its CPU time are counted; empty where they are not.
  [[nodiscard]] const std::string& memory_directory() const { return memory_directory_; }
  [[nodiscard]] const std::string& cpu_time_directory() const { return cpu_time_directory_; }

  /// How many processes the kernel has killed here for lack of memory.
  [[nodiscard]] std::int64_t out_of_memory_kills() const;

  /// Whether a pod with this plan would find it as good as new. Making cgroups costs more than
  /// starting a small process, but a used one keeps its last pod's page cache and peak.
  [[nodiscard]] bool is_reusable_for(const CgroupPlan& plan) const;

 private:
  explicit Cgroup(CgroupPlan plan) : plan_(std::move(plan)) {}
  Result<std::string> make_under(const std::string& parent, const std::string& name);
  Result<> set_up_memory(const std::string& directory);

  CgroupPlan plan_;
  std::vector<std::string> directories_;
  std::string memory_directory_;
  std::string cpu_time_directory_;
  std::vector<Fd> entrances_;
  Fd memory_events_;
  Fd memory_usage_;
  Fd memory_peak_;
  Fd memory_alarm_;  ///< Under v1, readable once the limit has been hit for good.
};

/// The processes in these cgroups.
std::vector<pid_t> members_of(const std::vector<std::string>& directories);

/// Removes cgroups that have no processes, with any that were made beneath them.
void remove_cgroups(const std::vector<std::string>& directories);

}  // namespace drover::os
