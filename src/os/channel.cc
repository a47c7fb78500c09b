#include "os/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "os/file.h"

namespace drover::os {

Channel::Channel(Fd socket) : socket_(std::move(socket)) {
  set_nonblocking(socket_.get());
}

void Channel::send(char channel, std::string_view payload) {
  outbox_ += encode_frame(channel, payload);
  flush();
}

void Channel::flush() {
  if (outbox_.empty()) return;
  const auto sent = ::send(fd(), outbox_.data(), outbox_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    outbox_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    outbox_.clear();  // The peer has gone, which `receive` reports after its last frames.
  }
}

bool Channel::receive() {
  std::array<char, 64U << 10U> buffer;
  const auto bytes = read_some(fd(), buffer);
  if (bytes) reader_.feed(*bytes);
  return !broken_ && !(bytes && bytes->empty());
}

std::optional<Frame> Channel::next() {
  auto frame = reader_.next();
  if (frame) return std::move(*frame);
  broken_ = true;
  return std::nullopt;
}

}  // namespace drover::os
