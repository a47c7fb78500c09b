#include "runner/activity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/sampling/gpu_reader.h"

namespace drover::runner {
namespace {

constexpr Duration least_time_between_notes = 250ms;
constexpr Duration longest_warning = 10min;

/// A pod computes if it uses more than one part in so many of a CPU.
constexpr int idle_share = 20;

std::string activity_path(const protocol::Launch& launch) {
  return launch.setup->private_dir + "/activity";
}

}  // namespace

void note_activity(const protocol::Launch& launch) {
  if (!launch.idle_time || !launch.setup) return;
  static IdleWatch::Clock::time_point next;
  const auto moment = IdleWatch::Clock::now();
  if (moment < next) return;
  next = moment + least_time_between_notes;
  const auto file = os::open_file(activity_path(launch), O_WRONLY | O_CREAT | O_NONBLOCK);
  if (file) ::futimens(file->get(), nullptr);
}

IdleWatch::IdleWatch(const protocol::Launch& launch)
    : launch_(launch), interval_(std::clamp<Duration>(*launch.idle_time / 20, 500ms, 30s)) {}

void IdleWatch::look() {
  const auto moment = Clock::now();
  const auto span = std::chrono::ceil<Duration>(moment - std::exchange(looked_at_, moment));
  const bool is_visited = was_visited();
  if (has_computed(span) || is_visited) {
    active_at_ = moment;
    warning_.reset();
  }
  // The whole notice is given, even if this process was itself held up.
  const Duration notice = std::min(*launch_.idle_time / 2, longest_warning);
  if (warning_ || moment < active_at_ + *launch_.idle_time - notice) return;
  stop_at_ = moment + notice;
  warning_ = now() + notice;
}

bool IdleWatch::was_visited() {
  const auto latest = os::modified_at(activity_path(launch_));
  return std::exchange(visited_at_, latest) != latest;
}

bool IdleWatch::has_computed(Duration span) {
  // A daemon's containers and a cluster's steps are not below the runner.
  std::vector<pid_t> pids =
      os::processes_with_variable(formatted("{}={}", protocol::pod_variable, launch_.key));
  std::ranges::copy(os::descendants_of(::getpid()), std::back_inserter(pids));
  const auto earlier = std::exchange(cpu_times_, {});
  Duration used{};
  for (const pid_t pid : pids) {
    if (cpu_times_.contains(pid) || sampling::is_gpu_reader(pid)) continue;
    const Duration time = cpu_times_[pid] =
        os::times_of_process(pid).value_or(os::ProcessTimes{}).cpu;
    const auto before = earlier.find(pid);
    used += std::max(time - (before == earlier.end() ? 0ms : before->second), 0ms);
  }
  return used * idle_share > span;
}

}  // namespace drover::runner
