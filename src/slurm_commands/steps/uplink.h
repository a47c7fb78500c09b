#pragma once

#include <poll.h>

#include <vector>

#include "base/fd.h"
#include "base/frame.h"

namespace drover::slurm_commands::steps {

/// The way to srun from a process of its own in a pod. It takes over the standard input and output,
/// so that nothing else can write among the frames, and never blocks.
class Uplink {
 public:
  Uplink();

  void send(char channel, std::string_view payload = {});
  void refuse(const Error& error);
  [[nodiscard]] std::size_t unsent() const { return outbox_.size(); }

  void add_watched(std::vector<pollfd>& watched) const;

  /// Sends and reads what it can. False once srun has gone.
  bool exchange();
  std::optional<Frame> next();

  /// Waits until all has been sent.
  void flush();

 private:
  Fd in_;
  Fd out_;
  FrameReader reader_;
  std::string outbox_;
};

/// Takes the name by which runners know such a process, and blocks every signal.
void become_step_process();

}  // namespace drover::slurm_commands::steps
