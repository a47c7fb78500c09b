#include "runner/sampling/traffic.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <set>

#include "base/text.h"
#include "os/file.h"

namespace drover::runner::sampling {
namespace {

constexpr unsigned time_wait_state = 6;
constexpr unsigned listening_state = 10;

/// What is missing at the end, as from an older kernel, is zero.
template <class T>
T read_as(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view after(std::string_view bytes, std::size_t length) {
  return bytes.substr(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

std::optional<Traffic> traffic_in(std::string_view attributes) {
  while (attributes.size() >= sizeof(nlattr)) {
    const auto header = read_as<nlattr>(attributes);
    if (header.nla_len < sizeof header) break;
    if (header.nla_type == INET_DIAG_INFO) {
      const auto info = read_as<tcp_info>(attributes.substr(0, header.nla_len).substr(NLA_HDRLEN));
      return Traffic{{static_cast<std::int64_t>(info.tcpi_bytes_received)},
                     {static_cast<std::int64_t>(info.tcpi_bytes_acked)}};
    }
    attributes = after(attributes, header.nla_len);
  }
  return std::nullopt;
}

std::optional<std::int64_t> inode_of_socket(int directory, const std::string& name) {
  constexpr std::string_view prefix = "socket:[";
  std::array<char, 40> buffer;
  const ssize_t size = ::readlinkat(directory, name.c_str(), buffer.data(), buffer.size());
  const std::string_view link(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (!link.starts_with(prefix) || !link.ends_with(']')) return std::nullopt;
  return parse_integer(link.substr(prefix.size(), link.size() - prefix.size() - 1));
}

bool may_be_tcp(const std::string& path) {
  std::array<char, 32> name{};
  return ::getxattr(path.c_str(), "system.sockprotoname", name.data(), name.size() - 1) < 0 ||
         std::string_view(name.data()).starts_with("TCP");
}

/// An address and a port. One of IPv4 is written as a socket of IPv6 would see it.
using End = std::array<std::uint32_t, 5>;

std::pair<End, End> ends_of(const inet_diag_msg& socket) {
  const auto end = [&](const std::uint32_t* address, std::uint16_t port) {
    if (socket.idiag_family == AF_INET) return End{0, 0, htonl(0xffff), address[0], port};
    return End{address[0], address[1], address[2], address[3], port};
  };
  return {end(socket.id.idiag_src, socket.id.idiag_sport),
          end(socket.id.idiag_dst, socket.id.idiag_dport)};
}

}  // namespace

Traffic traffic_of_interfaces(std::string_view table) {
  constexpr std::size_t column_of_sent = 8;
  Traffic sum;
  for (const std::string_view line : split(table, '\n')) {
    const auto colon = line.rfind(':');
    if (colon == std::string_view::npos || trim(line.substr(0, colon)) == "lo") continue;
    auto columns = split(line.substr(colon + 1), ' ');
    std::erase(columns, std::string_view());
    if (columns.size() <= column_of_sent) continue;
    sum.received.count += parse_integer(columns[0]).value_or(0);
    sum.sent.count += parse_integer(columns[column_of_sent]).value_or(0);
  }
  return sum;
}

Result<Traffic> TcpMeter::measure(bool have_run, const std::function<std::vector<pid_t>()>& pids) {
  ++round_;
  is_search_due_ = is_search_due_ || have_run;
  if (is_search_due_ && ration_.spend_on([&] { searched_ = search(pids()); })) {
    is_search_due_ = false;
  }
  if (!searched_) return fail(searched_.error());
  for (auto& entry : sockets_) {
    Socket& socket = entry.second;
    if (socket.kind != Socket::Kind::connected || socket.counted_in == round_) continue;
    const auto hear = [&](const inet_diag_msg&, Traffic traffic) { count(socket, traffic); };
    if (!ask(socket.identity.idiag_family, &socket.identity.id, hear)) {
      socket.kind = Socket::Kind::of_no_account;  // It has been closed.
    }
  }
  return total_;
}

Result<> TcpMeter::search(const std::vector<pid_t>& pids) {
  auto earlier = std::exchange(sockets_, {});
  std::size_t hidden = 0;
  for (const pid_t pid : pids) {
    const std::string path = formatted("/proc/{}/fd/", pid);
    const Fd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory && errno == EACCES) ++hidden;
    if (!directory) continue;
    for (const auto& name :
         os::list_directory(directory.get()).value_or(std::vector<std::string>{})) {
      const auto inode = inode_of_socket(directory.get(), name);
      if (!inode || sockets_.contains(*inode)) continue;
      if (auto known = earlier.extract(*inode)) {
        sockets_.insert(std::move(known));
      } else {
        sockets_[*inode].kind =
            may_be_tcp(path + name) ? Socket::Kind::unconnected : Socket::Kind::of_no_account;
      }
    }
  }
  // One that was only out of sight must not be counted from its start again.
  std::erase_if(earlier,
                [](const auto& entry) { return entry.second.kind != Socket::Kind::connected; });
  sockets_.merge(earlier);
  if (hidden > 0 && hidden == pids.size()) {
    return fail(ErrorCode::Forbidden, "the runner may not see its processes' sockets");
  }
  const auto is_new = [](const auto& one) { return one.second.kind == Socket::Kind::unconnected; };
  return std::ranges::any_of(sockets_, is_new) ? find_connections() : Result<>();
}

/// Goes through all of the machine's, since the kernel finds none by its inode.
Result<> TcpMeter::find_connections() {
  std::vector<std::pair<Socket*, Traffic>> found;
  std::set<std::pair<End, End>> own;
  const auto hear = [&](const inet_diag_msg& identity, Traffic traffic) {
    const auto entry = sockets_.find(identity.idiag_inode);
    if (entry == sockets_.end()) return;
    own.insert(ends_of(identity));
    entry->second.identity = identity;
    found.emplace_back(&entry->second, traffic);
  };
  TRY(ask(AF_INET, nullptr, hear));
  (void)ask(AF_INET6, nullptr, hear);  // A machine may have none.
  for (const auto& [socket, traffic] : found) {
    const auto [near, far] = ends_of(socket->identity);
    if (socket->identity.idiag_state == listening_state || own.contains({far, near})) {
      socket->kind = Socket::Kind::of_no_account;
    } else if (socket->kind != Socket::Kind::of_no_account) {
      socket->kind = Socket::Kind::connected;
      count(*socket, traffic);
    }
  }
  return {};
}

void TcpMeter::count(Socket& socket, Traffic traffic) {
  total_.received += std::max(traffic.received - socket.counted.received, Bytes{});
  total_.sent += std::max(traffic.sent - socket.counted.sent, Bytes{});
  socket.counted = traffic;
  socket.counted_in = round_;
}

Result<> TcpMeter::ask(std::uint8_t family, const inet_diag_sockid* id, const Hearer& hear) {
  constexpr auto complaint = "the kernel does not tell of TCP connections";
  if (!netlink_) netlink_.reset(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = id == nullptr ? NLM_F_REQUEST | NLM_F_DUMP : NLM_F_REQUEST;
  request.body.sdiag_family = family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_ext = 1U << (INET_DIAG_INFO - 1U);
  request.body.idiag_states = ~(1U << time_wait_state);
  if (id != nullptr) request.body.id = *id;
  if (!netlink_ || ::send(netlink_.get(), &request, sizeof request, 0) < 0) {
    return fail_errno(complaint);
  }
  // The kernel answers within these calls, so there is never anything to wait for.
  std::array<char, 32U << 10U> buffer;
  for (;;) {
    const ssize_t size = ::recv(netlink_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size <= 0) {
      const int reason = errno;
      netlink_.reset();
      return fail_errno(complaint, reason);
    }
    std::string_view rest(buffer.data(), static_cast<std::size_t>(size));
    while (rest.size() >= sizeof(nlmsghdr)) {
      const auto header = read_as<nlmsghdr>(rest);
      const std::size_t length = std::max<std::size_t>(header.nlmsg_len, sizeof header);
      const std::string_view body = rest.substr(sizeof header, length - sizeof header);
      if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
        const int error = -read_as<int>(body);
        return error == 0 ? Result<>() : fail_errno(complaint, error);
      }
      if (const auto traffic = traffic_in(after(body, sizeof(inet_diag_msg)))) {
        hear(read_as<inet_diag_msg>(body), *traffic);
      }
      if (id != nullptr) return {};
      rest = after(rest, length);
    }
  }
}

}  // namespace drover::runner::sampling
