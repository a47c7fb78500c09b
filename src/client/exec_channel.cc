#include "client/exec_channel.h"

#include <sys/socket.h>

#include <array>

namespace drover::client {

ExecChannel::~ExecChannel() {
  stop_.raise();
  if (relay_.joinable()) relay_.join();
}

Result<Fd> ExecChannel::open() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  relay_ =
      std::thread([this, end = ends[1]] { static_cast<void>(websocket_.relay(Fd(end), stop_)); });
  return Fd(ends[0]);
}

}  // namespace drover::client
