#pragma once

// What a server leaves for the runners of a Slurm job, and what they leave for it. It may be read
// by another version than wrote it, so the rules of messages.h hold here too.

#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::protocol {

/// The first line of a plan's file, as JSON. A line with the Launch of each pod follows, by rank.
struct JobPlan {
  int version = protocol::version;
  std::string job_id;  ///< No other job may run it.
  std::string token;   ///< Begins each of the marks in the launches.
  int attempt = 1;     ///< Of the job's first run.
  std::string command_dir;

  /// How many pods have a runner, each on a node of its own. A single one runs in the batch step.
  int runners = 1;
  std::vector<int> servers;  ///< The ranks that only serve the others.

  /// The names that the pods do not take from their runners' environments.
  std::vector<std::string> own_variables;
  bool appends_on_restart = true;

  bool has_setup = false;
  bool has_later_progress = false;  ///< Its pods may have news after their set-up too.
};
DROVER_RECORD(JobPlan, (), version, job_id, token, attempt, command_dir, runners, servers,
              own_variables, appends_on_restart, has_setup, has_later_progress)

namespace job_option {
inline constexpr std::string_view job = "--job";      ///< DIRECTORY
inline constexpr std::string_view pod = "--pod";      ///< DIRECTORY RESTART HOST,HOST...
inline constexpr std::string_view exec = "--exec";    ///< The same.
inline constexpr std::string_view probe = "--probe";  ///< FILE
}  // namespace job_option

/// Comes before the frames of an exec, since a site's task prolog may print something first.
inline constexpr std::string_view exec_greeting =
    "\x01"
    "drover-exec"
    "\x02";

inline std::string plan_path(const std::string& directory) {
  return directory + "/plan";
}

/// The path, without an ending, of one pod's files in one run of a job. It has `records_path`.
inline std::string pod_base(const std::string& directory, std::string_view restart,
                            std::size_t rank) {
  return formatted("{}/{}.{}", directory, restart, rank);
}

/// The pod's latest Progress, as JSON.
inline std::string progress_path(const std::string& base) {
  return base + ".progress";
}

/// A file of sample_file.h.
inline std::string samples_path(const std::string& base) {
  return base + ".samples";
}

/// Empty, and never touched again. Whoever creates it runs the pod.
inline std::string claim_path(const std::string& base) {
  return base + ".claim";
}

}  // namespace drover::protocol
