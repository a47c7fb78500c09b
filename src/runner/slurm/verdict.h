#pragma once

#include <optional>
#include <vector>

#include "protocol/job.h"

namespace drover::runner::slurm {

/// Follows the ends of a job's pods, by the rules with which the server sums them up. No I/O.
class Verdict {
 public:
  explicit Verdict(const protocol::JobPlan& plan);

  void hear(std::size_t rank, protocol::Exit exit);

  /// Whether the pods that still run have nothing more to do.
  [[nodiscard]] bool is_over() const;

  /// The end that stands for the whole; none if a pod that works was never heard of, and none
  /// failed. Its exit code is 0 only if it is no failure.
  [[nodiscard]] std::optional<protocol::Exit> ending() const;

 private:
  struct Seat {
    bool works = true;
    std::optional<protocol::Exit> exit;
  };

  /// The latest possible time, while the work goes on.
  [[nodiscard]] TimePoint end_of_work() const;
  [[nodiscard]] const protocol::Exit* first_failure() const;

  std::vector<Seat> seats_;
};

}  // namespace drover::runner::slurm
