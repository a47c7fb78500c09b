#pragma once

#include <string>
#include <string_view>

#include "protocol/setup.h"

namespace drover::protocol {

/// The directory on a host pod's PATH that has its `docker`. A Slurm job's steps take their PATH to
/// other nodes, where anybody could make a directory in /tmp. So there it is in the job's
/// directory.
inline std::string commands_dir(const std::string& private_dir, const std::string& job_dir) {
  return (job_dir.empty() ? private_dir : job_dir + private_dir.substr(private_dir.rfind('/'))) +
         "/bin";
}

/// Whether it is that directory of any pod.
inline bool is_commands_dir(std::string_view path) {
  return path.ends_with("/bin") &&
         path.find(private_dir_prefix.substr(private_dir_prefix.rfind('/'))) !=
             std::string_view::npos;
}

}  // namespace drover::protocol
