#include "client/port_forwarder.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <thread>

#include "net/server.h"
#include "net/tcp.h"
#include "os/machine.h"

namespace drover::client {
namespace {

constexpr Duration idle_time = 10min;

}  // namespace

Result<> Forward::listen(const std::string& host) {
  auto made =
      net::listen_tcp({host, local_port.value_or(static_cast<std::uint16_t>(destination.port))});
  if (!made && !local_port) made = net::listen_tcp({host, 0});
  listener = TRY(std::move(made));
  address = TRY(net::local_address(listener.get()));
  return {};
}

bool Forward::is_on_loopback() const {
  return net::is_loopback(address);
}

PortForwarder::PortForwarder(const Address& server, PodTarget target,
                             std::function<void(const Error&)> warn)
    : transport_(server),
      target_(std::move(target)),
      warn_(std::move(warn)),
      dialer_([this] { return open_stream(); }, idle_time) {}

Result<> PortForwarder::open_first_stream() {
  first_stream_ = TRY(open_stream());
  return {};
}

Failure PortForwarder::serve(const std::vector<Forward>& forwards) {
  os::raise_descriptor_limit();
  std::vector watched{pollfd{stop_.descriptor(), POLLIN, 0}};
  watched.reserve(forwards.size() + 1);
  for (const Forward& forward : forwards) watched.push_back({forward.listener.get(), POLLIN, 0});
  for (;;) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (watched[0].revents != 0) break;
    for (std::size_t i = 0; i < forwards.size(); ++i) {
      if (watched[i + 1].revents != 0) admit(forwards[i]);
    }
  }
  const std::lock_guard lock(mutex_);
  return fail(last_problem_);
}

Result<Fd> PortForwarder::open_stream() {
  pollfd first{first_stream_.get(), POLLIN, 0};
  Fd unused = std::move(first_stream_);
  if (unused && ::poll(&first, 1, 0) == 0) return unused;
  channel_ = TRY(open_ports(transport_, target_));
  return channel_->open();
}

void PortForwarder::admit(const Forward& forward) {
  Fd socket(::accept4(forward.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket) {
    net::tune_tcp(socket.get());
    dialer_.dial(std::move(socket), forward.destination,
                 [this](const Result<>& outcome) { hear(outcome); });
  } else if (errno != EAGAIN && errno != ECONNABORTED) {
    hear(fail_errno("cannot accept a connection"));
    std::this_thread::sleep_for(100ms);
  }
}

/// A page that keeps reloading must neither fill the screen nor keep failing to sign in.
void PortForwarder::hear(const Result<>& outcome) {
  const std::lock_guard lock(mutex_);
  if (has_given_up_) return;
  const Error before = std::exchange(last_problem_, outcome ? Error{} : outcome.error());
  if (outcome) return;
  const ErrorCode code = last_problem_.code;
  has_given_up_ = code == ErrorCode::Unauthenticated || code == ErrorCode::Forbidden ||
                  code == ErrorCode::NotFound;
  if (has_given_up_) {
    stop_.raise();
  } else if (before.message != last_problem_.message) {
    warn_(last_problem_);
  }
}

}  // namespace drover::client
