#pragma once

#include "base/fd.h"
#include "base/frame.h"

namespace drover::os {

/// Frames over a socket that never blocks. What cannot be sent yet waits for `flush`.
class Channel {
 public:
  explicit Channel(Fd socket);

  [[nodiscard]] int fd() const { return socket_.get(); }

  void send(char channel, std::string_view payload);

  /// Sends what it can. Call it when the socket is writable.
  void flush();
  [[nodiscard]] std::size_t unsent() const { return outbox_.size(); }

  /// Reads what has arrived, up to 64Ki. False once the peer has closed or sent nonsense.
  bool receive();
  std::optional<Frame> next();

 private:
  Fd socket_;
  FrameReader reader_;
  std::string outbox_;
  bool broken_ = false;
};

}  // namespace drover::os
