#include "runner/slurm/job_meter.h"

#include <fcntl.h>

#include <algorithm>

#include "os/file.h"
#include "runner/recipients.h"

namespace drover::runner::slurm {
namespace {

constexpr auto steps_unseen =
    "Its srun steps came and went between samples, and Slurm keeps no cgroup that counts them.";

/// Of its time, in which steps may have ended if its totals are still to count.
constexpr double most_unclear = 0.1;

}  // namespace

std::string job_cgroup_of(const std::string& directory) {
  const auto step = directory.rfind("/step_");
  const bool is_slurms = step != std::string::npos && directory.find("slurm") < step;
  return is_slurms ? directory.substr(0, step) : "";
}

JobMeter::JobMeter(const Job& job, std::size_t rank, Pod& pod)
    : pod_(pod),
      log_(protocol::samples_path(job.base_of(rank)), 0600),
      steps_sign_(job.base_of(rank) + ".steps") {
  // A job has one pod on a node.
  const auto own = sampling::Subject::own_container();
  std::string cpu = job_cgroup_of(own.cpu_cgroup);
  std::string memory = job_cgroup_of(own.memory_cgroup);
  has_cgroup_ = !cpu.empty() && !memory.empty();
  sampling::Subject& subject = pod.subject();
  if (has_cgroup_) {
    subject.cpu_cgroup = std::move(cpu);
    subject.memory_cgroup = std::move(memory);
  } else if (const auto& setup = pod.launch().setup; setup && setup->containers.provides_docker) {
    subject.outsiders_sign.clear();  // Its containers and its tasks all have the pod's variable.
  } else {
    subject.outsiders_variable = "SLURM_JOB_ID=" + job.plan.job_id;
    subject.outsiders_sign = steps_sign_;
  }
}

void JobMeter::advance() {
  std::vector<protocol::Sample> samples = pod_.take_samples();
  if (!samples.empty() && !has_cgroup_) follow_steps(samples);
  for (const protocol::Sample& sample : samples) peak_cpus_ = std::max(peak_cpus_, sample.cpus);
  log_.add(std::move(samples));
}

/// A task is slurmstepd's child, so what it used after the last look at it ends with it.
void JobMeter::follow_steps(std::vector<protocol::Sample>& samples) {
  const std::set<pid_t> before = std::exchange(sruns_, find_processes_named("srun"));
  if (samples_with_steps_) {
    samples_with_steps_ = std::min(*samples_with_steps_ + 1, 2);
  } else if (!sruns_.empty()) {
    samples_with_steps_ = 0;
    (void)os::open_file(steps_sign_, O_WRONLY | O_CREAT | O_EXCL);
  } else {
    return;
  }
  const bool has_step_ended = !std::ranges::includes(sruns_, before);
  for (protocol::Sample& sample : samples) {
    if (has_step_ended) unclear_ += sample.span;
    // The first sample lacks the tasks, and the second has all their time so far.
    if (has_step_ended || samples_with_steps_ < 2) {
      sample.cpus.reset();
      if (has_step_ended) sample.missing[std::string(protocol::topic::cpu)] = steps_unseen;
    }
    if (samples_with_steps_ == 0) sample.memory.reset();
  }
}

void JobMeter::qualify(protocol::Exit& exit) const {
  if (!exit.used || !samples_with_steps_) return;
  Consumption& used = *exit.used;
  const bool is_clear =
      samples_with_steps_ == 2 &&
      std::chrono::duration<double>(unclear_).count() <= most_unclear * used.seconds;
  used.peak_cpus = is_clear ? peak_cpus_ : std::nullopt;
  if (is_clear) return;
  used.cpu_seconds.reset();
  used.peak_memory.reset();
}

}  // namespace drover::runner::slurm
