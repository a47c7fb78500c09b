#include "os/cgroup.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "os/cgroup_layout.h"
#include "os/device_filter.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover::os {
namespace {

constexpr int nvidia_major = 195;
constexpr std::int64_t cpu_period_microseconds = 100'000;

/// An empty cgroup still shows what the kernel charges ahead for each CPU.
constexpr Bytes clean_usage = mebibytes(2);

/// Not every kernel can reset a peak, so one above this would hide the next pod's.
constexpr Bytes clean_peak = mebibytes(16);

Result<> limit_cpus(const std::string& directory, Milli cpus) {
  const std::int64_t quota = cpus.count * cpu_period_microseconds / 1000;
  if (is_cgroup_v2(directory)) {
    return write_setting(directory + "/cpu.max",
                         formatted("{} {}", quota, cpu_period_microseconds));
  }
  const Result<> set = write_setting(directory + "/cpu.cfs_quota_us", std::to_string(quota));
  // v1 refuses a quota above its parent's, which then is the tighter limit anyway.
  return set || errno == EINVAL ? Result<>() : set;
}

/// How many processes and threads there can be beneath the cgroup `parent`.
std::int64_t room_for_processes(const std::string& parent) {
  std::vector<std::string> files{"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"};
  for (std::string path = parent; path.size() > 1 && exists(path + "/cgroup.procs");
       path = parent_of(path)) {
    files.push_back(path + "/pids.max");
  }
  std::int64_t room = 1 << 22;  // The kernel's own ceiling.
  for (const std::string& file : files) {
    room = std::min(room, parse_integer(trim(read_file(file).value_or(""))).value_or(room));
  }
  // A personal server shares this one with its pods.
  if (rlimit own{}; ::geteuid() != 0 && ::getrlimit(RLIMIT_NPROC, &own) == 0) {
    room = static_cast<std::int64_t>(std::min(own.rlim_cur, static_cast<rlim_t>(room)));
  }
  return room;
}

/// The cgroup beneath which a pod's processes can be limited; empty if there is none.
std::string pids_parent(const std::string& members_parent) {
  if (members_parent.empty()) return "";
  const OwnCgroups own = find_own_cgroups();
  const auto v1 = own.v1.find("pids");
  if (v1 != own.v1.end()) return ::access(v1->second.c_str(), W_OK) == 0 ? v1->second : "";
  const std::string enabled = read_file(members_parent + "/cgroup.subtree_control").value_or("");
  return enabled.find("pids") == std::string::npos ? "" : members_parent;
}

std::string read_again(const Fd& file) {
  return file ? read_at(file.get(), 0, 512).value_or("") : "";
}

}  // namespace

Result<Cgroup> Cgroup::create(const CgroupPlan& plan, const std::string& name) {
  Cgroup cgroup(plan);
  if (!plan.members_parent.empty()) {
    std::string members = TRY(cgroup.make_under(plan.members_parent, name));
    if (is_cgroup_v2(members)) cgroup.cpu_time_directory_ = std::move(members);
  }
  if (!plan.accounting_parent.empty() && cgroup.cpu_time_directory_.empty()) {
    cgroup.cpu_time_directory_ = TRY(cgroup.make_under(plan.accounting_parent, name));
  }
  if (!plan.memory_parent.empty()) {
    TRY(cgroup.set_up_memory(TRY(cgroup.make_under(plan.memory_parent, name))));
  }
  if (!plan.cpu_parent.empty() && plan.cpus) {
    TRY(limit_cpus(TRY(cgroup.make_under(plan.cpu_parent, name)), *plan.cpus));
  }
  if (const std::string parent = pids_parent(plan.members_parent); !parent.empty()) {
    // Half, so that a fork bomb leaves room for the server and for other pods.
    TRY(write_setting(TRY(cgroup.make_under(parent, name)) + "/pids.max",
                      std::to_string(room_for_processes(parent) / 2)));
  }
  if (!plan.devices_parent.empty() && !plan.denied_gpus.empty()) {
    TRY(deny_devices(TRY(cgroup.make_under(plan.devices_parent, name)), nvidia_major,
                     plan.denied_gpus));
  }
  return cgroup;
}

Cgroup Cgroup::of_own_container() {
  const OwnCgroups own = find_own_cgroups();
  const auto v1 = own.v1.find("memory");
  const std::string events =
      v1 == own.v1.end() ? own.v2 + "/memory.events" : v1->second + "/memory.oom_control";
  Cgroup cgroup{CgroupPlan{}};
  if (auto file = open_file(events, O_RDONLY)) cgroup.memory_events_ = std::move(*file);
  return cgroup;
}

Cgroup::~Cgroup() {
  remove_cgroups(directories_);
}

Result<std::string> Cgroup::make_under(const std::string& parent, const std::string& name) {
  std::string directory = formatted("{}/{}", parent, name);
  if (std::ranges::count(directories_, directory) > 0) return directory;
  TRY(make_directory(directory, 0755));
  directories_.push_back(directory);
  // v1's `tasks` moves one thread, which spares a lock across the whole machine.
  const char* entrance = is_cgroup_v2(directory) ? "/cgroup.procs" : "/tasks";
  entrances_.push_back(TRY(open_file(directory + entrance, O_WRONLY)));
  return directory;
}

Result<> Cgroup::set_up_memory(const std::string& directory) {
  const bool v2 = is_cgroup_v2(directory);
  const auto file = [&](const char* of_v2, const char* of_v1) {
    return formatted("{}/memory.{}", directory, v2 ? of_v2 : of_v1);
  };
  memory_events_ = TRY(open_file(file("events", "oom_control"), O_RDONLY));
  memory_usage_ = TRY(open_file(file("current", "usage_in_bytes"), O_RDONLY));
  if (auto peak = open_file(file("peak", "max_usage_in_bytes"), O_RDONLY)) {
    memory_peak_ = std::move(*peak);
  }
  memory_directory_ = directory;
  if (!plan_.memory) return {};
  const std::string limit = std::to_string(plan_.memory->count);
  TRY(write_setting(file("max", "limit_in_bytes"), limit));
  if (!v2 && plan_.has_inner_cgroups) {
    // v1 counts a kill only in the victim's own cgroup, and a container's goes with it.
    memory_alarm_ = Fd(::eventfd(0, EFD_CLOEXEC));
    (void)write_setting(directory + "/cgroup.event_control",
                        formatted("{} {}", memory_alarm_.get(), memory_events_.get()));
  }
  const std::string swap = file("swap.max", "memsw.limit_in_bytes");
  if (exists(swap)) return write_setting(swap, v2 ? "0" : limit);
  return v2 ? Result<>() : write_setting(directory + "/memory.swappiness", "0");
}

Result<> Cgroup::join() const {
  for (const Fd& entrance : entrances_) {
    if (::write(entrance.get(), "0", 1) != 1) return fail_errno("cannot join the pod's cgroup");
  }
  return {};
}

std::int64_t Cgroup::out_of_memory_kills() const {
  const std::string events = read_again(memory_events_);
  constexpr std::string_view name = "oom_kill ";
  for (const auto line : split(events, '\n')) {
    if (!line.starts_with(name)) continue;
    if (const auto kills = parse_integer(line.substr(name.size())); kills > 0) return *kills;
  }
  pollfd alarm{memory_alarm_.get(), POLLIN, 0};
  return memory_alarm_ && ::poll(&alarm, 1, 0) == 1 ? 1 : 0;
}

bool Cgroup::is_reusable_for(const CgroupPlan& plan) const {
  if (plan != plan_) return false;
  if (!memory_usage_) return true;
  const auto usage = parse_integer(trim(read_again(memory_usage_)));
  const auto peak = parse_integer(trim(read_again(memory_peak_)));
  return usage && *usage <= clean_usage.count && peak <= clean_peak.count &&
         out_of_memory_kills() == 0;
}

std::vector<pid_t> members_of(const std::vector<std::string>& directories) {
  std::string list;
  for (std::vector<std::string> left = directories; !left.empty();) {
    const std::string directory = std::move(left.back());
    left.pop_back();
    // A container's cgroup is beneath its pod's. Only a directory with others in it has more links.
    struct stat facts{};
    if (::stat(directory.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode)) continue;
    list += read_file(directory + "/cgroup.procs").value_or("");
    if (facts.st_nlink <= 2) continue;
    for (const auto& name : list_directory(directory).value_or(std::vector<std::string>{})) {
      left.push_back(formatted("{}/{}", directory, name));
    }
  }
  return parse_pids(list);
}

void remove_cgroups(const std::vector<std::string>& directories) {
  for (const std::string& directory : directories) {
    if (::rmdir(directory.c_str()) == 0 || errno != EBUSY) continue;
    for (const auto& name : list_directory(directory).value_or(std::vector<std::string>{})) {
      remove_cgroups({formatted("{}/{}", directory, name)});
    }
    ::rmdir(directory.c_str());
  }
}

}  // namespace drover::os
