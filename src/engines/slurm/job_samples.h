#pragma once

#include "engines/slurm/job_files.h"
#include "protocol/sample_file.h"

namespace drover::engines::slurm {

struct SampleQuery {
  std::string key;
  int restart = 0;
  std::vector<protocol::SampleCursor> cursors;  ///< One for each runner, once they are known.
};
DROVER_RECORD(SampleQuery, (), key, restart, cursors)

struct SampleFindings {
  std::vector<protocol::SampleCursor> cursors;
  std::vector<std::vector<protocol::Sample>> samples;  ///< By rank.
  bool has_more = false;
};
DROVER_RECORD(SampleFindings, (), cursors, samples, has_more)

/// With this process's rights, for jobs that are all in the part of a workDir that `owners` is in.
/// It reads a bounded amount, so it may answer only the first of the queries.
Result<std::vector<SampleFindings>> look_for_samples(JobPlace owners,
                                                     std::vector<SampleQuery> queries);

}  // namespace drover::engines::slurm
