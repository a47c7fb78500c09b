#pragma once

// What a runner does around the command of a sweep's run, or of a workload with `outputs`. The
// rules of messages.h hold here too.

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"

namespace drover::protocol {

struct RunFile {
  std::string path;     ///< Relative to the run's directory.
  std::string content;  ///< In base64.
  bool executable = false;
};
DROVER_RECORD(RunFile, (), path, content, executable)

/// What results may add to an Exit's JSON, so that it fits in a record of records.h.
inline constexpr int usual_result_bytes = 5000;

/// It concerns the launch's `work_dir`, which is always one that Drover made.
struct RunPlan {
  /// If any, `work_dir` is a run's: it is made with the owner's rights, and gets links to what is
  /// in this directory, and `files`.
  std::string shared_dir;
  std::string own_dir;                ///< The workload's, in which `work_dir` lies.
  bool runner_makes_own_dir = false;  ///< As in a Setup.
  std::vector<RunFile> files;
  std::vector<std::string> written;  ///< Paths that its commands are known to write to.
  std::string checkpoint_file;       ///< If that is there at the end, the directory is used again.

  std::vector<std::string> outputs;  ///< If any, only matches are left after a success.

  bool reads_results = false;  ///< From `post_process`, or from the command if there is none.
  int result_bytes = usual_result_bytes;
  std::string post_process;  ///< For the shell.

  /// For pods that share `work_dir`: rank 0 fills it, and the last of `workers` to succeed tidies.
  std::string meeting;  ///< A name that is the attempt's alone. Empty for a pod that is alone.
  int rank = 0;
  int workers = 1;
  bool works = true;

  // On Kubernetes:
  bool is_laid_out = false;  ///< An earlier container has made the run's directory.
  std::string start_in;      ///< Where its commands begin, if not in `work_dir`.
};
DROVER_RECORD(RunPlan, (), shared_dir, own_dir, runner_makes_own_dir, files, written,
              checkpoint_file, outputs, reads_results, result_bytes, post_process, meeting, rank,
              workers, works, is_laid_out, start_in)

}  // namespace drover::protocol
