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
constexpr char tls_handshake_record = 22;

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

bool StopSignal::sleep(Duration length) const {
  const Deadline end = Clock::now() + length;
  pollfd watched{event_.get(), POLLIN};
  while (!raised() && Clock::now() < end) ::poll(&watched, 1, milliseconds_until(end));
  return !raised();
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

Result<> Stream::shake_hands(const TlsContext& context, const std::string& host,
                             Deadline deadline) {
  tls_ = TRY(TlsSession::make(socket_.get(), context, host));
  while (!stopping()) {
    const Step step = TRY(tls_->shake_hands());
    if (step.awaits == 0) return {};
    if (Clock::now() > deadline || !await(step.awaits, deadline, true)) {
      return fail(ErrorCode::Unavailable, "the TLS handshake timed out");
    }
  }
  return fail(ErrorCode::Unavailable, "the server is stopping");
}

Result<> Stream::connect_tls(const TlsContext& context, const std::string& host,
                             Deadline deadline) {
  if (host.empty()) return fail(ErrorCode::Invalid, "the URL names no host", "correct the URL");
  return shake_hands(context, host, deadline);
}

Result<bool> Stream::accept_tls(const TlsContext& context, Deadline deadline) {
  TRY(await(POLLIN, deadline, true));
  char first = 0;
  if (::recv(socket_.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) != 1) {
    return fail(ErrorCode::Unavailable, "the connection ended before it began");
  }
  if (first != tls_handshake_record) return false;
  TRY(shake_hands(context, "", deadline));
  return true;
}

Result<Step> Stream::receive_some(std::span<char> buffer) {
  if (tls_) return tls_->read(buffer);
  const auto count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count >= 0) return Step{.bytes = static_cast<std::size_t>(count)};
  if (errno == EAGAIN || errno == EINTR) return Step{.awaits = POLLIN};
  return fail_errno("the connection was lost");
}

Result<std::size_t> Stream::receive(std::span<char> buffer, Deadline deadline) {
  while (!stopping()) {
    const Step step = TRY(receive_some(buffer));
    if (step.awaits == 0) return step.bytes;
    TRY(await(step.awaits, deadline, true));
  }
  return fail(ErrorCode::Unavailable, "the server is stopping");
}

Result<Step> Stream::send_some(std::string_view bytes) {
  if (tls_) return tls_->write(bytes);
  const auto count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) return Step{.bytes = static_cast<std::size_t>(count)};
  if (errno == EAGAIN || errno == EINTR) return Step{.awaits = POLLOUT};
  return fail_errno("the connection was lost");
}

Result<> Stream::send(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const Step step = TRY(send_some(bytes));
    bytes.remove_prefix(step.bytes);
    if (step.awaits == 0) continue;
    if (stopping() && !last_chance_) last_chance_ = Clock::now() + grace_after_stop;
    TRY(await(step.awaits, std::min(deadline, last_chance_.value_or(never)), !last_chance_));
  }
  return {};
}

Result<bool> Stream::send_unless_answered(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const short events = TRY(await(POLLIN | POLLOUT, deadline, true));
    if (events == 0) return fail(ErrorCode::Unavailable, "the server is stopping");
    // What TLS says for itself, such as a session ticket, is no answer.
    if ((events & POLLIN) != 0 && (!tls_ || tls_->is_readable())) return false;
    bytes.remove_prefix(TRY(send_some(bytes)).bytes);
  }
  return true;
}

void Stream::finish_sending() {
  if (tls_) tls_->finish_writing();
  ::shutdown(socket_.get(), SHUT_WR);
}

bool Stream::peer_has_closed() const {
  pollfd watched{socket_.get(), POLLRDHUP};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace drover::net
