#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/array.h"

namespace drover::slurm_commands {

/// 12, 12_3, 12_[1-3] or 12_*, each perhaps with a step: 12.0, 12_3.batch.
struct JobId {
  std::int64_t number = 0;
  std::optional<Array> indexes;
  std::string step;
  std::string text;  ///< As it was given.

  /// As the API names the run or workload that holds all that this means.
  [[nodiscard]] std::string reference() const;
};

/// Reads a list between commas. The error's message is the piece that is no id.
Result<std::vector<JobId>> parse_job_ids(std::string_view list);

}  // namespace drover::slurm_commands
