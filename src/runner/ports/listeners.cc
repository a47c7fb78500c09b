#include "runner/ports/listeners.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <charconv>
#include <cstring>
#include <string>
#include <vector>

#include "base/text.h"
#include "os/file.h"

namespace drover::runner::ports {
namespace {

/// In the network's byte order. One of IPv4 has only the first word.
using Address = std::array<std::uint32_t, 4>;

struct Listener {
  Address address{};
  std::uint32_t uid = 0;
};

/// Nothing if the kernel does not answer such questions.
std::optional<std::vector<Listener>> ask_kernel(int family, std::uint16_t port) {
  const Fd socket(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{};
  question.header = {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0};
  question.body.sdiag_family = static_cast<std::uint8_t>(family);
  question.body.sdiag_protocol = IPPROTO_TCP;
  question.body.idiag_states = 1U << static_cast<unsigned>(TCP_LISTEN);
  question.body.id.idiag_sport = htons(port);
  if (::send(socket.get(), &question, sizeof question, 0) < 0) return std::nullopt;

  std::vector<Listener> found;
  for (std::array<char, 32U << 10U> buffer;;) {
    const std::string_view reply = os::read_some(socket.get(), buffer).value_or("");
    if (reply.empty()) return std::nullopt;
    nlmsghdr header{};
    for (std::size_t at = 0; at < reply.size(); at += NLMSG_ALIGN(header.nlmsg_len)) {
      std::memcpy(&header, &buffer.at(at), sizeof header);
      if (header.nlmsg_type == NLMSG_ERROR) return std::nullopt;
      if (header.nlmsg_type == NLMSG_DONE) {
        int error = 0;
        std::memcpy(&error, &buffer.at(at + sizeof header), sizeof error);
        return error == 0 ? std::optional(std::move(found)) : std::nullopt;
      }
      inet_diag_msg entry{};
      std::memcpy(&entry, &buffer.at(at + sizeof header), sizeof entry);
      if (entry.id.idiag_sport != htons(port)) continue;
      found.push_back({std::to_array(entry.id.idiag_src), entry.idiag_uid});
    }
  }
}

std::uint32_t from_hex(std::string_view digits) {
  std::uint32_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number;
}

/// Slower, since it lists every connection too.
std::vector<Listener> read_table(int family, std::uint16_t port) {
  constexpr std::size_t word_size = 8;
  const std::string table =
      os::read_file(family == AF_INET ? "/proc/net/tcp" : "/proc/net/tcp6").value_or("");
  const std::string ending = formatted(":{:04X}", port);
  std::vector<Listener> found;
  for (const std::string_view line : split(table, '\n')) {
    std::vector<std::string_view> fields = split(line, ' ');
    std::erase(fields, "");
    if (fields.size() < 8 || fields[3] != "0A" || !fields[1].ends_with(ending)) continue;
    Listener listener{.uid = static_cast<std::uint32_t>(parse_integer(fields[7]).value_or(-1))};
    for (std::size_t i = 0; i < (fields[1].size() - ending.size()) / word_size; ++i) {
      listener.address.at(i) = from_hex(fields[1].substr(i * word_size, word_size));
    }
    found.push_back(listener);
  }
  return found;
}

/// The owner of the first of these addresses that has a listener.
std::optional<std::uint32_t> owner_among(int family, std::uint16_t port,
                                         const std::vector<Address>& addresses) {
  auto listeners = ask_kernel(family, port);
  if (!listeners) listeners = read_table(family, port);
  for (const Address& address : addresses) {
    for (const Listener& listener : *listeners) {
      if (listener.address == address) return listener.uid;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint32_t> owner_of_listener(int family, std::uint16_t port) {
  constexpr Address any{};
  if (family == AF_INET6) return owner_among(AF_INET6, port, {Address{0, 0, 0, htonl(1)}, any});
  const std::uint32_t loopback = htonl(INADDR_LOOPBACK);
  if (const auto uid = owner_among(AF_INET, port, {Address{loopback}, any})) return uid;
  return owner_among(AF_INET6, port, {Address{0, 0, htonl(0xffff), loopback}, any});
}

bool is_stranger(std::uint32_t uid, std::string_view own_name) {
  if (uid == 0 || uid == ::geteuid()) return false;
  const std::string own_number = std::to_string(::geteuid());
  const std::string ranges = os::read_file("/etc/subuid").value_or("");
  for (const std::string_view line : split(ranges, '\n')) {
    const auto fields = split(trim(line), ':');
    if (fields.size() != 3 || (fields[0] != own_name && fields[0] != own_number)) continue;
    const std::int64_t first = parse_integer(fields[1]).value_or(0);
    if (first > 0 && uid >= first && uid - first < parse_integer(fields[2]).value_or(0)) {
      return false;
    }
  }
  return true;
}

}  // namespace drover::runner::ports
