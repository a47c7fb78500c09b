#pragma once

#include <poll.h>

#include <array>
#include <deque>

#include "slurm_commands/steps/plan.h"

namespace drover::slurm_commands::steps {

/// srun's ends of the tasks' standard streams, and its own messages in their order among them.
/// It never blocks, so that signals are obeyed while a reader is slow, and it leaves the
/// descriptors' flags alone, since other processes share them.
class Streams {
 public:
  static Result<Streams> open(const Plan& plan, bool appends);

  /// frame::output or frame::error_output.
  void write(char channel, std::string bytes);

  /// To srun's own standard error, whatever the tasks' is.
  void say(std::string bytes);

  [[nodiscard]] std::size_t unwritten() const { return unwritten_; }
  [[nodiscard]] pollfd watched_output() const;

  /// Writes what it can. After a failure, all that is meant for that stream is dropped. The error
  /// has no message if the reader has gone.
  Result<> flush();
  void discard();

  /// Not while this process is in the background of the terminal that it would read.
  [[nodiscard]] bool may_read() const;
  [[nodiscard]] int input() const { return files_[0] ? files_[0].get() : STDIN_FILENO; }

 private:
  struct Piece {
    int fd = 0;
    std::string bytes;
    std::size_t done = 0;
  };

  void queue(int fd, std::string bytes);

  std::array<Fd, 3> files_;
  std::deque<Piece> pieces_;
  std::size_t unwritten_ = 0;
  std::vector<int> broken_;
};

}  // namespace drover::slurm_commands::steps
