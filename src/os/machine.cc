#include "os/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "os/cgroup_layout.h"
#include "os/file.h"

namespace drover::os {
namespace {

std::optional<std::int64_t> number_in(const std::string& path, std::size_t word = 0) {
  const std::string text = read_file(path).value_or("");
  const auto words = split(trim(text), ' ');
  return word < words.size() ? parse_integer(words[word]) : std::nullopt;
}

/// This process's cgroups that hold a controller, and all those above them.
std::vector<std::string> cgroups_up_from_own(const std::string& controller) {
  const OwnCgroups own = find_own_cgroups();
  const auto v1 = own.v1.find(controller);
  std::vector<std::string> chain;
  for (std::string path = v1 == own.v1.end() ? own.v2 : v1->second;
       path.size() > 1 && exists(path + "/cgroup.procs"); path = parent_of(path)) {
    chain.push_back(path);
  }
  return chain;
}

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::string boot_id() {
  return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or("")));
}

Milli usable_cpus() {
  cpu_set_t set;
  Milli cpus =
      whole(::sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                          : ::sysconf(_SC_NPROCESSORS_ONLN));
  for (const std::string& cgroup : cgroups_up_from_own("cpu")) {
    const bool v2 = exists(cgroup + "/cpu.max");
    const auto quota = number_in(cgroup + (v2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
    const auto period = number_in(cgroup + (v2 ? "/cpu.max" : "/cpu.cfs_period_us"), v2 ? 1 : 0);
    if (quota > 0 && period > 0) cpus = std::min(cpus, Milli{*quota * 1000 / *period});
  }
  return std::max(cpus, whole(1));
}

Bytes usable_memory() {
  Bytes memory{::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
  for (const std::string& cgroup : cgroups_up_from_own("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const auto limit = number_in(cgroup + file)) memory = std::min(memory, Bytes{*limit});
    }
  }
  return mebibytes(memory.count >> 20);
}

Result<DiskSpace> disk_space(const std::string& path) {
  struct statfs status{};
  if (::statfs(path.c_str(), &status) != 0) return fail_errno("cannot measure the disk of " + path);
  const auto bytes = [&](fsblkcnt_t blocks) {
    return Bytes{static_cast<std::int64_t>(blocks) * status.f_bsize};
  };
  return DiskSpace{bytes(status.f_blocks), bytes(status.f_bavail)};
}

bool is_network_file_system(const std::string& path) {
  constexpr std::array<std::uint32_t, 14> magic_numbers{
      0x6969,      // NFS
      0x0bd00bd0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00c36400,  // Ceph
      0x18031977,  // WekaFS
      0xaad7aaea,  // PanFS
      0xff534d42,  // CIFS
      0xfe534d42,  // SMB2
      0x5346414f,  // AFS
      0x01161970,  // GFS2
      0x7461636f,  // OCFS2
      0x01021997,  // 9P
      0x65735546,  // FUSE
  };
  struct statfs status{};
  return ::statfs(path.c_str(), &status) == 0 &&
         std::ranges::count(magic_numbers, static_cast<std::uint32_t>(status.f_type)) > 0;
}

std::int64_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 1U << 20U);
  ::setrlimit(RLIMIT_NOFILE, &limit);
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::int64_t>(limit.rlim_cur);
}

}  // namespace drover::os
