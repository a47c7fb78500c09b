#include "net/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/base64.h"
#include "base/text.h"
#include "net/message_text.h"
#include "net/tcp.h"

namespace drover::net {
namespace {

/// Empty if it is no numeric address.
std::string bytes_of(const std::string& address) {
  std::array<char, 16> bytes{};
  if (::inet_pton(AF_INET, address.c_str(), bytes.data()) == 1) return {bytes.data(), 4};
  if (::inet_pton(AF_INET6, address.c_str(), bytes.data()) == 1) return {bytes.data(), 16};
  return {};
}

bool is_in_network(const std::string& host, std::string_view network) {
  const auto slash = network.find('/');
  const std::string own = bytes_of(host);
  const std::string base = bytes_of(std::string(network.substr(0, slash)));
  const auto bits = static_cast<std::size_t>(parse_integer(network.substr(slash + 1)).value_or(-1));
  if (own.empty() || own.size() != base.size() || bits > 8 * own.size()) return false;
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((own[bit / 8] ^ base[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool names(std::string_view entry, const HostPort& target) {
  if (entry == "*") return true;
  if (entry.find('/') != std::string_view::npos) return is_in_network(target.host, entry);
  std::string domain = to_lower(entry);
  if (const auto with_port = parse_host_port(domain)) {
    if (with_port->port != target.port) return false;
    domain = with_port->host;
  }
  if (domain.starts_with("*.")) domain.erase(0, 1);
  const std::string host = to_lower(target.host);
  return !domain.empty() &&
         (host == domain || host.ends_with(domain.starts_with('.') ? domain : '.' + domain));
}

}  // namespace

Result<Fd> Proxy::tunnel_to(const HostPort& target, Duration patience,
                            const StopSignal& stop) const {
  const auto ask = [&]() -> Result<Fd> {
    Stream stream(TRY(connect_tcp(address, patience, stop.descriptor())), &stop);
    const Deadline deadline = Clock::now() + patience;
    Fields headers{{"Host", target.text()}};
    if (!authorization.empty()) headers.emplace_back("Proxy-Authorization", authorization);
    TRY(stream.send(request_line("CONNECT", target.text()) + header_lines(headers) + "\r\n",
                    deadline));
    const int status = TRY(MessageReader(stream).read_response_to_head(deadline)).status;
    if (status / 100 == 2) return stream.release();
    return fail(ErrorCode::Unavailable, formatted("it answered {}", status),
                status == 407 ? "put the proxy's user name and password in its URL" : "");
  };
  Result<Fd> socket = ask();
  if (socket) return socket;
  return fail(ErrorCode::Unavailable,
              formatted("the proxy at {} gives no tunnel to {}: {}", address.text(), target.text(),
                        socket.error().message),
              socket.error().hint);
}

Result<Proxy> parse_proxy(std::string_view url) {
  if (const auto end = url.find("://"); end != std::string_view::npos) {
    if (to_lower(url.substr(0, end)) != "http") {
      return fail(ErrorCode::Unsupported, "is not an http:// proxy, and only those are supported",
                  "name an HTTP proxy that allows CONNECT, or forward a local port to the server");
    }
    url.remove_prefix(end + 3);
  }
  const auto at = url.rfind('@');
  const bool has_user = at != std::string_view::npos;
  const auto user = percent_decode(url.substr(0, has_user ? at : 0));
  const auto rest = parse_web_url(formatted("http://{}", url.substr(has_user ? at + 1 : 0)));
  if (!user || !rest) {
    return fail(ErrorCode::Invalid, "is not a proxy's URL",
                "write it as http://host:port or http://user:password@host:port, percent-encoded");
  }
  return Proxy{rest->address, has_user ? "Basic " + to_base64(*user) : ""};
}

bool is_exempt_from_proxy(const HostPort& target, std::string_view no_proxy) {
  return std::ranges::any_of(split(no_proxy, ','),
                             [&](std::string_view entry) { return names(trim(entry), target); });
}

}  // namespace drover::net
