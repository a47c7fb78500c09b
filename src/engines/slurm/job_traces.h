#pragma once

#include "engines/slurm/job_files.h"
#include "protocol/job.h"

namespace drover::engines::slurm {

// These three give nothing for what its owner has removed or spoilt.

/// Opening a directory makes NFS forget which names it has found missing there.
Result<Fd> open_afresh(const std::string& directory);
Result<Fd> open_plain(const std::string& path);
Result<std::optional<protocol::JobPlan>> read_header(const std::string& directory);

/// The file whose presence says that the server has released the job.
std::string released_path(const std::string& directory);

struct PodFindings {
  bool works = true;
  protocol::State state;
};
DROVER_RECORD(PodFindings, (), works, state)

/// What is in a job's directory of one run, cut to size.
struct Findings {
  bool was_released = false;
  std::optional<TimePoint> claimed_at;
  std::optional<TimePoint> exited_at;
  std::optional<TimePoint> checkpoint_at;
  std::vector<PodFindings> pods;  ///< By rank; none if the plan makes no sense.
  std::string slurm_output;
  bool has_setup = false;
  bool has_later_progress = false;
};
DROVER_RECORD(Findings, (), was_released, claimed_at, exited_at, checkpoint_at, pods, slurm_output,
              has_setup, has_later_progress)

/// With this process's rights. It follows no link to a file, and opens only plain ones. An error
/// means that the file system failed.
Result<Findings> look_through(const JobPlace& place, int restart);

Traces traces_in(const Findings& findings);

}  // namespace drover::engines::slurm
