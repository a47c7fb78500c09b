#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"

namespace drover::slurm_commands::steps {

/// Which of a step's GPUs on a node each task there sees.
class GpuBinding {
 public:
  /// The value of --gpu-bind.
  static Result<GpuBinding> parse(std::string_view text);
  static GpuBinding gpus_per_task(int count);
  static GpuBinding tasks_per_gpu(int count);

  /// Some of `gpus`, for the task that is the `local`th on its node.
  [[nodiscard]] std::vector<int> choose(const std::vector<int>& gpus, std::size_t local) const;

 private:
  std::size_t gpus_per_task_ = 0;  ///< 0 for all, unless there are `lists_`.
  std::size_t tasks_per_gpu_ = 1;
  std::vector<std::vector<std::size_t>> lists_;  ///< Positions, for each task in turn.
};

}  // namespace drover::slurm_commands::steps
