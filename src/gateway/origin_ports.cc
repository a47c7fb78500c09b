#include "gateway/origin_ports.h"

#include <algorithm>

#include "base/log.h"

namespace drover::gateway {
namespace {

constexpr Duration longest_wake = 24h;  // For which an ended workload's port still answers.
constexpr std::size_t most_wakes = 50;
constexpr std::size_t most_tries_for_unused = 50;
constexpr std::size_t least_share = 16;  // Of ports, for one user's live workloads.

}  // namespace

Result<> OriginPorts::load() {
  for (store::OriginPort& origin : TRY(store_.read(store::load_origin_ports))) {
    if (origin.workload != 0) by_application_[{origin.workload, origin.connection}] = origin.port;
    const std::uint16_t port = origin.port;
    by_port_[port] = std::move(origin);
  }
  return {};
}

void OriginPorts::configure(const Front& front) {
  const std::scoped_lock lock(changing_);
  const bool has_moved = front.bound.host != front_.bound.host;
  front_ = front;
  for (const std::uint16_t port : std::set(listening_)) {
    if (has_moved || !is_allowed(port)) {
      close(port);
    } else {
      server_.set_tls(std::to_string(port), front_.tls);
    }
  }
}

std::optional<ApplicationId> OriginPorts::application_at(std::uint16_t port) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_port_.find(port);
  if (found == by_port_.end() || found->second.workload == 0) return std::nullopt;
  return ApplicationId{found->second.workload, found->second.connection};
}

std::optional<std::uint16_t> OriginPorts::port_of(const ApplicationId& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_application_.find(id);
  return found == by_application_.end() ? std::nullopt : std::optional(found->second);
}

Result<std::uint16_t> OriginPorts::open(const ApplicationId& id, const std::string& user) {
  const std::scoped_lock lock(changing_);
  const std::optional<std::uint16_t> own = port_of(id);
  if (own && listening_.contains(*own)) return *own;
  if (listening_.size() >= most_listeners_) {
    return fail(ErrorCode::Unavailable,
                formatted("the gateway has {} ports open, which is its limit", most_listeners_),
                "stop a workload that has a connection, or have gateway.domain set");
  }
  if (own && is_allowed(*own)) {
    Result<Fd> socket = bind(*own);
    if (socket) {
      listen(*own, std::move(*socket));
      return *own;
    }
    if (socket.error().code != ErrorCode::Conflict) return fail(socket.error());
  }
  Fd socket = TRY(find_port(user));
  const std::uint16_t port = TRY(net::local_address(socket.get())).port;
  if (own && own != port) TRY(give_up(*own));
  TRY(record({port, id.workload, id.connection, user}));
  listen(port, std::move(socket));
  return port;
}

void OriginPorts::keep_only(std::int64_t workload, const std::vector<ConnectionSpec>& kept) {
  const std::scoped_lock lock(changing_);
  auto next = by_application_.lower_bound({workload});
  while (next != by_application_.end() && next->first.workload == workload) {
    const auto [id, port] = *next++;
    if (std::ranges::count(kept, id.connection, &ConnectionSpec::name) == 0) (void)give_up(port);
  }
}

bool OriginPorts::sweep() {
  const std::scoped_lock lock(changing_);
  if (by_application_.empty()) return false;
  auto resting = store_.read(store::resting_ports);
  if (!resting) return true;
  std::ranges::reverse(*resting);
  std::set<std::uint16_t> wanted;
  for (const auto& [id, port] : by_application_) wanted.insert(port);
  std::size_t wakes = 0;
  for (const store::RestingPort& each : *resting) {
    if (each.ended_at > now() - longest_wake && wakes < most_wakes) {
      ++wakes;
    } else {
      wanted.erase(each.port);
    }
  }
  for (const std::uint16_t port : std::set(listening_)) {
    if (!wanted.contains(port)) close(port);
  }
  for (const std::uint16_t port : wanted) {
    if (listening_.contains(port) || !is_allowed(port)) continue;
    if (Result<Fd> socket = bind(port)) listen(port, std::move(*socket));
  }
  return !listening_.empty();
}

Result<Fd> OriginPorts::bind(std::uint16_t port) const {
  return net::listen_tcp({front_.bound.host, port});
}

/// A browser keeps a port's storage and service workers, so another user's port is the last resort.
Result<Fd> OriginPorts::find_port(const std::string& user) {
  const std::vector<store::RestingPort> resting = TRY(store_.read(store::resting_ports));
  const std::size_t all = front_.ports ? front_.ports->last - front_.ports->first + 1U : SIZE_MAX;
  const std::size_t share = std::max(least_share, std::min(all, most_listeners_) / 2);
  const auto is_held = [&](std::uint16_t port) {
    return by_port_.at(port).user == user &&
           std::ranges::count(resting, port, &store::RestingPort::port) == 0;
  };
  if (static_cast<std::size_t>(std::ranges::count_if(listening_, is_held)) >= share) {
    return fail(
        ErrorCode::Unavailable,
        formatted("{} has {} of the gateway's ports, which is one user's limit", user, share),
        "stop a workload that has a connection, or have gateway.domain set");
  }
  const auto take_over = [&](bool is_own, bool may_resume) -> Fd {
    for (const auto& [port, ended_at] : resting) {
      const std::string& last_user = by_port_.at(port).user;
      if (!is_allowed(port) || (last_user == user) != is_own) continue;
      if (ended_at.has_value() != may_resume) continue;
      close(port);
      Result<Fd> socket = bind(port);
      if (!socket) continue;
      if (!is_own) {
        log_warning(formatted("the gateway's port {} passes from {} to {}, since no other is free",
                              port, last_user, user));
      }
      return std::move(*socket);
    }
    return {};
  };
  Fd socket = front_.ports ? take_over(true, false) : Fd();
  if (!socket) socket = find_unused(user);
  if (!socket) socket = take_over(true, true);
  if (!socket) socket = take_over(false, false);
  if (!socket) socket = take_over(false, true);
  if (socket) return socket;
  if (!front_.ports) return fail(ErrorCode::Unavailable, "the gateway finds no free port");
  return fail(ErrorCode::Unavailable,
              formatted("all of the gateway's ports, {}-{}, are in use", front_.ports->first,
                        front_.ports->last),
              "stop a workload that has a connection, or have gateway.ports widened");
}

Fd OriginPorts::find_unused(const std::string& user) const {
  if (front_.ports) {
    for (int each = front_.ports->first; each <= front_.ports->last; ++each) {
      const auto port = static_cast<std::uint16_t>(each);
      if (by_port_.contains(port)) continue;
      if (Result<Fd> socket = bind(port)) return std::move(*socket);
    }
    return {};
  }
  std::vector<Fd> unfit;  // They stay open, so that the kernel offers others.
  while (unfit.size() < most_tries_for_unused) {
    Result<Fd> socket = bind(0);
    if (!socket) break;
    const auto used =
        by_port_.find(net::local_address(socket->get()).value_or(net::HostPort{}).port);
    if (used == by_port_.end() || (used->second.workload == 0 && used->second.user == user)) {
      return std::move(*socket);
    }
    unfit.push_back(std::move(*socket));
  }
  return {};
}

void OriginPorts::listen(std::uint16_t port, Fd socket) {
  server_.listen(std::to_string(port), std::move(socket), front_.tls);
  listening_.insert(port);
}

void OriginPorts::close(std::uint16_t port) {
  if (listening_.erase(port) > 0) server_.stop_listening(std::to_string(port));
}

Result<> OriginPorts::record(const store::OriginPort& origin) {
  TRY(store_.write(
      [&](store::Database& database) { return store::put_origin_port(database, origin); }));
  const std::scoped_lock lock(mutex_);
  store::OriginPort& known = by_port_[origin.port];
  by_application_.erase({known.workload, known.connection});
  known = origin;
  if (origin.workload != 0) by_application_[{origin.workload, origin.connection}] = origin.port;
  return {};
}

Result<> OriginPorts::give_up(std::uint16_t port) {
  TRY(record({.port = port, .user = by_port_.at(port).user}));
  close(port);
  return {};
}

bool OriginPorts::is_allowed(std::uint16_t port) const {
  return front_.domain.empty() && (!front_.ports || front_.ports->contains(port));
}

}  // namespace drover::gateway
