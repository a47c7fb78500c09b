#include "net/tls_tunnel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace drover::net {
namespace {

bool would_block(ssize_t count) {
  return count < 0 && (errno == EAGAIN || errno == EINTR);
}

/// Leaves out a socket of which nothing is awaited, since poll() would still report its hang-up.
pollfd watch(int socket, int events) {
  return {events == 0 ? -1 : socket, static_cast<short>(events), 0};
}

}  // namespace

/// One direction, and what it waits for when it cannot move.
struct TlsTunnel::Flow {
  std::array<char, 65536> buffer;
  std::string_view held;
  bool is_over = false;
  short of_stream = 0;
  short of_plain = 0;
};

TlsTunnel::~TlsTunnel() {
  stop_.raise();
  if (carrier_.joinable()) carrier_.join();
}

Result<Fd> TlsTunnel::open() {
  std::array<int, 2> ends{};
  if (stop_.descriptor() < 0 ||
      ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  plain_.reset(ends[0]);
  Fd other(ends[1]);
  carrier_ = std::thread([this] { carry(); });
  return other;
}

void TlsTunnel::carry() {
  // Other threads may block signals later, so as to read them from a descriptor.
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
  Flow inward{};
  Flow outward{};
  while (!stop_.raised()) {
    const bool came = move_inward(inward);
    const bool went = move_outward(outward);
    if (came || went) continue;
    std::array watched{watch(stream_.descriptor(), inward.of_stream | outward.of_stream),
                       watch(plain_.get(), inward.of_plain | outward.of_plain),
                       watch(stop_.descriptor(), POLLIN)};
    ::poll(watched.data(), watched.size(), -1);
  }
}

bool TlsTunnel::move_inward(Flow& flow) {
  flow.of_stream = flow.of_plain = 0;
  if (flow.is_over) return false;
  if (flow.held.empty()) {
    const Step step = stream_.receive_some(flow.buffer).value_or(Step{});
    flow.of_stream = step.awaits;
    if (step.awaits != 0) return false;
    flow.held = {flow.buffer.data(), step.bytes};
    flow.is_over = step.bytes == 0;
  } else {
    const auto count =
        ::send(plain_.get(), flow.held.data(), flow.held.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (would_block(count)) {
      flow.of_plain = POLLOUT;
      return false;
    }
    flow.is_over = count < 0;
    if (count > 0) flow.held.remove_prefix(static_cast<std::size_t>(count));
  }
  if (flow.is_over) ::shutdown(plain_.get(), SHUT_WR);
  return true;
}

bool TlsTunnel::move_outward(Flow& flow) {
  flow.of_stream = flow.of_plain = 0;
  if (flow.is_over) {
    // A writer that is waiting for room learns of the end only when it gets some.
    return ::recv(plain_.get(), flow.buffer.data(), flow.buffer.size(), MSG_DONTWAIT) > 0;
  }
  if (flow.held.empty()) {
    const auto count = ::recv(plain_.get(), flow.buffer.data(), flow.buffer.size(), MSG_DONTWAIT);
    if (would_block(count)) {
      flow.of_plain = POLLIN;
      return false;
    }
    flow.is_over = count <= 0;
    if (count > 0) flow.held = {flow.buffer.data(), static_cast<std::size_t>(count)};
  } else {
    const Result<Step> step = stream_.send_some(flow.held);
    flow.is_over = !step;
    if (step) flow.held.remove_prefix(step->bytes);
    if (step) flow.of_stream = step->awaits;
  }
  if (flow.is_over) {
    stream_.finish_sending();
    ::shutdown(plain_.get(), SHUT_RD);
  }
  return flow.of_stream == 0;
}

}  // namespace drover::net
