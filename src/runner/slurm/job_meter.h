#pragma once

#include <set>

#include "runner/pod.h"
#include "runner/sampling/sample_log.h"
#include "runner/slurm/job.h"

namespace drover::runner::slurm {

/// Has a pod measured with the tasks that `srun` starts on its node, which are not below the
/// runner, and keeps the samples in the job's directory.
class JobMeter {
 public:
  /// For a pod that has not started.
  JobMeter(const Job& job, std::size_t rank, Pod& pod);

  /// After each Pod::advance.
  void advance();

  void flush() { log_.flush(); }

  /// Takes out the totals that may lack much of the steps' work.
  void qualify(protocol::Exit& exit) const;

 private:
  void follow_steps(std::vector<protocol::Sample>& samples);

  Pod& pod_;
  sampling::SampleLog log_;
  std::string steps_sign_;
  bool has_cgroup_ = false;

  std::set<pid_t> sruns_;
  std::optional<int> samples_with_steps_;  ///< Since the first `srun` was seen.
  std::optional<double> peak_cpus_;
  Duration unclear_{};  ///< The spans in which a step ended.
};

/// The cgroup of the whole job, from that of one of its steps; empty if that is none of Slurm's.
std::string job_cgroup_of(const std::string& directory);

}  // namespace drover::runner::slurm
