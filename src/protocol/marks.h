#pragma once

// A mark stands, in the text of a launch, for what is known only once a Slurm job runs.

#include <string>
#include <string_view>
#include <vector>

namespace drover::protocol {

enum class Mark : char {
  host = 'h',        ///< Of the pod whose rank is the mark's number.
  hosts = 'l',       ///< All of them, with commas between.
  host_count = 'c',  ///< Slurm may choose it for a job script.
  restart = 's',     ///< Of the job, by Slurm.
  attempt = 'a',
  earlier_attempts = 'e',  ///< Padded with zeros to the width that is the mark's number.
};

/// `token` must be letters and digits, and so is the mark: no quoting or pattern changes it.
std::string make_mark(std::string_view token, Mark mark, std::size_t number = 0);

struct MarkValues {
  std::vector<std::string> hosts;
  int restart = 0;
  int attempt = 1;
};

std::string fill_marks(std::string_view text, std::string_view token, const MarkValues& values);

}  // namespace drover::protocol
