#include "net/stream.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "base/time.h"

namespace drover::net {
namespace {

constexpr Duration grace_after_stop = 200ms;

int milliseconds_until(Deadline deadline) {
  if (deadline == never) return -1;
  const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace

StopSignal::StopSignal() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void StopSignal::raise() {
  raised_ = true;
  ::eventfd_write(event_.get(), 1);
}

Result<short> Stream::await(short events, Deadline deadline, bool heed_stop) {
  const int stop = heed_stop && stop_ != nullptr ? stop_->descriptor() : -1;
  std::array<pollfd, 2> watched{{{socket_.get(), events}, {stop, POLLIN}}};
  const auto ready =
      TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), milliseconds_until(deadline)));
  if (ready < 0) return fail_errno("cannot wait for the connection");
  if (ready == 0) return fail(ErrorCode::Unavailable, "the connection timed out");
  return watched[0].revents;
}

Result<std::size_t> Stream::receive(std::span<char> buffer, Deadline deadline) {
  while (!stopping()) {
    const auto count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EAGAIN && errno != EINTR) return fail_errno("the connection was lost");
    TRY(await(POLLIN, deadline, true));
  }
  return fail(ErrorCode::Unavailable, "the server is stopping");
}

Result<std::size_t> Stream::send_some(std::string_view bytes) {
  const auto count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN || errno == EINTR) return 0;
  return fail_errno("the connection was lost");
}

Result<> Stream::send(std::string_view bytes, Deadline deadline) {
  for (;;) {
    bytes.remove_prefix(TRY(send_some(bytes)));
    if (bytes.empty()) return {};
    if (stopping() && !last_chance_) last_chance_ = Clock::now() + grace_after_stop;
    TRY(await(POLLOUT, std::min(deadline, last_chance_.value_or(never)), !last_chance_));
  }
}

Result<bool> Stream::send_unless_answered(std::string_view bytes) {
  while (!bytes.empty()) {
    const short events = TRY(await(POLLIN | POLLOUT, never, false));
    if ((events & POLLIN) != 0) return false;
    bytes.remove_prefix(TRY(send_some(bytes)));
  }
  return true;
}

bool Stream::peer_has_closed() const {
  pollfd watched{socket_.get(), POLLRDHUP};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace drover::net
