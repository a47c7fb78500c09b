#include "runner/sampling/cgroup_meter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "os/cgroup_layout.h"

namespace drover::runner::sampling {
namespace {

using Buffer = std::array<char, 8192>;

Fd open_in(const std::string& cgroup, const char* name) {
  return cgroup.empty() ? Fd() : Fd(::open((cgroup + '/' + name).c_str(), O_RDONLY | O_CLOEXEC));
}

/// In one call, since the kernel may work the text out afresh for each.
std::string_view read_whole(const Fd& file, Buffer& buffer) {
  const ssize_t size = file ? ::pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<Bytes> size_in(const Fd& file) {
  Buffer buffer;
  const auto number = parse_integer(trim(read_whole(file, buffer)));
  return number ? std::optional(Bytes{*number}) : std::nullopt;
}

}  // namespace

Subject Subject::own_container() {
  const os::OwnCgroups own = os::find_own_cgroups();
  const auto with = [&](const char* controller) {
    return own.v1.contains(controller) ? own.v1.at(controller) : own.v2;
  };
  return {.memory_cgroup = with("memory"), .cpu_cgroup = with("cpuacct")};
}

CgroupMeter::CgroupMeter(const Subject& subject)
    : memory_cgroup_(subject.memory_cgroup),
      is_cpu_v2_(os::is_cgroup_v2(subject.cpu_cgroup)),
      is_memory_v2_(os::is_cgroup_v2(memory_cgroup_)),
      cpu_time_(open_in(subject.cpu_cgroup, is_cpu_v2_ ? "cpu.stat" : "cpuacct.usage")),
      usage_(open_in(memory_cgroup_, is_memory_v2_ ? "memory.current" : "memory.usage_in_bytes")),
      peak_(open_in(memory_cgroup_, is_memory_v2_ ? "memory.peak" : "memory.max_usage_in_bytes")) {}

std::optional<std::chrono::nanoseconds> CgroupMeter::cpu_time() const {
  Buffer buffer;
  const std::string_view text = read_whole(cpu_time_, buffer);
  const auto count = is_cpu_v2_ ? figure_in(text, "usage_usec") : parse_integer(trim(text));
  if (!count) return std::nullopt;
  return std::chrono::nanoseconds(*count * (is_cpu_v2_ ? 1000 : 1));
}

std::optional<Memory> CgroupMeter::memory() {
  if (usage_ && !statistics_) statistics_ = open_in(memory_cgroup_, "memory.stat");
  Buffer buffer;
  const std::string_view text = read_whole(statistics_, buffer);
  const auto size_of = [&](std::string_view of_v2, std::string_view of_v1) {
    return Bytes{figure_in(text, is_memory_v2_ ? of_v2 : of_v1).value_or(0)};
  };
  const std::optional<Bytes> all = usage();
  if (text.empty() || !all) return std::nullopt;
  const Bytes needed = size_of("anon", "total_rss") + size_of("shmem", "total_shmem");
  return Memory{needed, std::max(*all - needed, Bytes{}),
                size_of("file_mapped", "total_mapped_file")};
}

std::optional<Bytes> CgroupMeter::usage() const {
  return size_in(usage_);
}

std::optional<Bytes> CgroupMeter::peak() const {
  return size_in(peak_);
}

}  // namespace drover::runner::sampling
