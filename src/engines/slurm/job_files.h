#pragma once

#include "engines/engine.h"
#include "engines/slurm/client.h"

namespace drover::engines::slurm {

/// Names the directory of one job, in its owner's part of a pool's workDir.
struct JobPlace {
  std::string shared_dir;
  std::uint32_t uid = 0;
  std::string key;

  [[nodiscard]] std::string directory() const;

  /// What sbatch is given. Slurm reports this path as the job's command, so it is the job's tag.
  [[nodiscard]] std::string script() const { return formatted("{}/{}", directory(), script_name); }
  static constexpr std::string_view script_name = "drover-job";

  /// For what Slurm itself and the runner say. The workload's output is in its logs.
  [[nodiscard]] std::string slurm_output() const { return directory() + "/slurm.out"; }
};

/// What one run of a job has left in its directory. Its owner could have written any of it.
struct Traces {
  bool was_released = false;

  // When the files of the claims and of the exits last changed. Those times cannot be set back.
  std::optional<TimePoint> claimed_at;  ///< The first; none if no runner ever began.
  std::optional<TimePoint> exited_at;   ///< The last; none if no pod recorded an end.

  /// How its pods ended, summed up as on one machine; none unless all that work recorded that.
  /// An end that Slurm brought about has the reason Cancelled.
  std::optional<Observation> ending;

  std::string slurm_output;  ///< Its last lines, fit to be shown.
  std::optional<TimePoint> checkpoint_at;

  /// How its pods stand while they have news besides their end: in a set-up, a hold or idleness.
  std::optional<Observation> standing;
};

struct SampleQuery;
struct SampleFindings;

/// The files through which a job's runners and the server speak. All of it is done with the
/// owner's rights, and waits for the file system for a bounded time. An error is Unavailable or
/// NoSpace if it may pass. Thread-safe, and safe to repeat.
class JobFiles {
 public:
  /// All must outlive it. `runner_program` is the runner's executable.
  JobFiles(const os::Spawner& spawner, os::Accounts& accounts, const Client& client,
           std::string_view runner_program);

  /// Gives the path of that account's copy of the runner, which it makes if need be.
  [[nodiscard]] Result<std::string> install_runner(const std::string& shared_dir,
                                                   std::uint32_t uid) const;

  /// Makes the directories, the runner and the script.
  [[nodiscard]] Result<> prepare(const JobPlace& place) const;

  /// Says what the job's pods are to run. It is on disk on return, and the job may be released.
  [[nodiscard]] Result<> write_plan(const JobPlace& place, const PodRequest& request,
                                    const std::string& job_id) const;

  /// So that a hold which comes later is known to be somebody else's.
  [[nodiscard]] Result<> mark_released(const JobPlace& place) const;

  /// A directory that is not there has no traces.
  [[nodiscard]] Result<Traces> read(const JobPlace& place, int restart) const;

  /// As look_for_samples.
  [[nodiscard]] Result<std::vector<SampleFindings>> read_samples(
      const JobPlace& place, const std::vector<SampleQuery>& queries) const;

  [[nodiscard]] Result<> remove(const JobPlace& place) const;

  /// A stream of base/exec_stream.h into the pod of that rank, by `srun --overlap`.
  [[nodiscard]] Result<Fd> exec(const JobPlace& place, const JobRecord& job,
                                std::size_t rank) const;

  /// scancel's options that bring a signal to its recipients in a job of this kind.
  static std::vector<std::string> options_for_signal(int number, SignalTarget to);

 private:
  const os::Spawner& spawner_;
  os::Accounts& accounts_;
  const Client& client_;
  std::string_view runner_program_;
};

}  // namespace drover::engines::slurm
