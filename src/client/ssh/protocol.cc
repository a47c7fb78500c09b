#include "client/ssh/protocol.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace drover::client::ssh {

Result<std::optional<Frame>> receive_frame(int socket, Duration patience) {
  for (FrameReader reader;;) {
    pollfd watched{socket, POLLIN};
    if (TEMP_FAILURE_RETRY(::poll(&watched, 1, static_cast<int>(patience.count()))) == 0) {
      return fail(ErrorCode::Unavailable, "no answer came in " + format_duration(patience));
    }
    char byte = 0;
    if (TEMP_FAILURE_RETRY(::read(socket, &byte, 1)) != 1) return std::nullopt;
    reader.feed({&byte, 1});
    if (auto frame = TRY(reader.next())) return frame;
  }
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd watched{socket, POLLOUT};
      ::poll(&watched, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace drover::client::ssh
