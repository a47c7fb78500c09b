#pragma once

#include <poll.h>

#include <memory>

#include "client/exec_channel.h"
#include "os/channel.h"

namespace drover::slurm_commands::steps {

/// srun's end of the way to a process of its own in a pod. Destroying it kills that process and
/// its descendants. It never blocks.
class Link {
 public:
  /// Starts srun in `mode` over an exec stream. `relay` is set if the stream goes through the API.
  Link(Fd stream, std::unique_ptr<client::ExecChannel> relay, const char* mode);

  void send(char channel, std::string_view payload = {});

  /// What to poll for.
  [[nodiscard]] pollfd watched(bool reads = true) const;

  /// Sends what it can, and reads what has arrived.
  void exchange(bool reads = true);

  /// What the process writes to its own standard error comes as frame::error_output.
  std::optional<Frame> next();

  /// True once `next` has given the last frame.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// Why it ended, for one that should not have.
  [[nodiscard]] const std::string& last_words() const { return last_words_; }

 private:
  std::unique_ptr<client::ExecChannel> relay_;
  os::Channel stream_;
  FrameReader inner_;
  bool is_closed_ = false;
  bool has_ended_ = false;
  std::string last_words_ = "the connection was lost";
};

/// The payload of a frame::refusal.
Error read_refusal(std::string_view payload);

}  // namespace drover::slurm_commands::steps
