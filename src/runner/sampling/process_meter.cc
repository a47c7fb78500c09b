#include "runner/sampling/process_meter.h"

#include <algorithm>
#include <utility>

#include "os/file.h"

namespace drover::runner::sampling {
namespace {

std::string text_of(pid_t pid, std::string_view file) {
  return os::read_file(formatted("/proc/{}/{}", pid, file)).value_or("");
}

Bytes size_in(std::string_view text, std::string_view name) {
  return {figure_in(text, name).value_or(0) * 1024};
}

Bytes resident_in(std::string_view status) {
  return size_in(status, "RssAnon:") + size_in(status, "RssShmem:");
}

/// With each page divided among those that share it. The kernel goes through all of its pages.
Bytes fair_part_of(pid_t pid, Bytes resident) {
  const std::string text = text_of(pid, "smaps_rollup");
  if (text.empty()) return os::is_running(pid) ? resident : Bytes{};
  if (!figure_in(text, "Pss_Anon:")) return std::min(resident, size_in(text, "Pss:"));
  return size_in(text, "Pss_Anon:") + size_in(text, "Pss_Shmem:");
}

}  // namespace

std::chrono::milliseconds cpu_time_of(const std::vector<pid_t>& pids) {
  std::chrono::milliseconds sum{};
  for (const pid_t pid : pids) sum += os::times_of_process(pid).value_or(os::ProcessTimes{}).cpu;
  return sum;
}

std::optional<Memory> ProcessMemory::measure(const std::vector<pid_t>& pids) {
  std::map<pid_t, Bytes> residents;
  Memory all;
  Bytes largest;
  for (const pid_t pid : pids) {
    const std::string status = text_of(pid, "status");
    if (!figure_in(status, "RssAnon:")) continue;
    const Bytes resident = resident_in(status);
    residents[pid] = resident;
    largest = std::max(largest, resident);
    all.needed += resident;
    all.mapped = std::max(all.mapped, size_in(status, "RssFile:"));
  }
  if (residents.empty()) return std::nullopt;

  // The truth is between the largest and the sum, so where those are close, either will do.
  const Bytes others = all.needed - largest;
  if (others < std::max(mebibytes(4), Bytes{largest.count / 50})) {
    besides_largest_ = others;
    return all;
  }
  ration_.spend_on([&] {
    Bytes fair;
    for (const auto& [pid, resident] : residents) fair += fair_part_of(pid, resident);
    // If one let go of pages meanwhile, its part of them may have been counted again in another's.
    Bytes freed;
    for (const auto& [pid, resident] : residents) {
      freed += std::max(resident - resident_in(text_of(pid, "status")), Bytes{});
    }
    if (freed.count <= fair.count / 20) besides_largest_ = std::max(fair - largest, Bytes{});
  });
  all.needed = largest + std::min(besides_largest_, others);
  return all;
}

void Outsiders::look(std::vector<pid_t> insiders) {
  std::ranges::sort(insiders);
  ration_.spend_on([&] { search(insiders); });
  const auto earlier = std::exchange(found_, {});
  for (const auto& [pid, before] : earlier) {
    if (std::ranges::binary_search(insiders, pid)) continue;
    if (const auto times = os::times_of_process(pid)) found_[pid] = *times;
  }
  for (const auto& [pid, before] : earlier) {
    // Its time is not lost if it is still there, or has passed to an ancestor that is.
    auto heir = earlier.find(pid);
    for (auto left = earlier.size(); heir != earlier.end() && left > 0; --left) {
      if (found_.contains(heir->first)) break;
      heir = earlier.find(heir->second.parent);
    }
    if (heir == earlier.end()) departed_ += before.cpu;
  }
}

void Outsiders::search(const std::vector<pid_t>& insiders) {
  // The first time, it may not yet have run its own program.
  constexpr int most_checks = 2;
  std::vector<pid_t> all = os::all_processes();
  std::ranges::sort(all);
  const auto checked = std::exchange(strangers_, {});
  for (const pid_t pid : all) {
    if (found_.contains(pid) || std::ranges::binary_search(insiders, pid)) continue;
    const auto before = checked.find(pid);
    const int checks = before == checked.end() ? 0 : before->second;
    const auto times = checks < most_checks ? os::times_of_process(pid) : std::nullopt;
    if (times && (found_.contains(times->parent) || os::has_variable(pid, variable_))) {
      found_[pid] = *times;
    } else {
      strangers_[pid] = std::min(checks + 1, most_checks);
    }
  }
}

std::vector<pid_t> Outsiders::pids() const {
  std::vector<pid_t> pids;
  pids.reserve(found_.size());
  for (const auto& [pid, times] : found_) pids.push_back(pid);
  return pids;
}

std::chrono::milliseconds Outsiders::cpu_time() const {
  std::chrono::milliseconds sum = departed_;
  for (const auto& [pid, times] : found_) sum += times.cpu;
  return sum;
}

}  // namespace drover::runner::sampling
