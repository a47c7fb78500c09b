#pragma once

#include <sys/types.h>

#include <set>

#include "base/fd.h"
#include "base/result.h"
#include "base/time.h"

namespace drover::runner::slurm {

/// Blocks every signal that Slurm may send, and makes them readable instead.
class AllSignals {
 public:
  AllSignals();

  [[nodiscard]] int fd() const { return fd_.get(); }

  /// Those that have arrived, but for SIGCHLD. It waits up to `patience` for any at all.
  std::set<int> take(Duration patience = {});

  /// Whether a CONT was taken just now, which is how Slurm begins to end a job.
  [[nodiscard]] bool was_just_continued() const;

 private:
  Fd fd_;
  std::chrono::steady_clock::time_point continued_until_;
};

/// A child that does nothing but share this process's group. It tells a signal to the group, as
/// from `scancel --full`, from one to this process alone. Make it while signals are blocked.
class GroupWitness {
 public:
  static Result<GroupWitness> start();

  [[nodiscard]] bool got(int number) const;

 private:
  explicit GroupWitness(Fd socket) : socket_(std::move(socket)) {}

  Fd socket_;
};

}  // namespace drover::runner::slurm
