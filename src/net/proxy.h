#pragma once

#include "net/web_url.h"

namespace drover::net {

/// An HTTP proxy that is asked for tunnels.
struct Proxy {
  HostPort address;
  std::string authorization;  ///< Empty if it wants none.

  bool operator==(const Proxy&) const = default;

  /// A socket that leads to `target`.
  [[nodiscard]] Result<Fd> tunnel_to(const HostPort& target, Duration patience,
                                     const StopSignal& stop) const;
};

/// Reads "http://user:password@host:port", of which only the host is needed. An error does not
/// repeat the URL, and its message is to follow the setting's name.
Result<Proxy> parse_proxy(std::string_view url);

/// Whether `no_proxy`, a list of domains, addresses and networks as in NO_PROXY, names `target`.
bool is_exempt_from_proxy(const HostPort& target, std::string_view no_proxy);

}  // namespace drover::net
