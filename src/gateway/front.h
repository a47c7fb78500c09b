#pragma once

#include "model/gateway_config.h"
#include "net/http.h"
#include "net/tls_context.h"

namespace drover::gateway {

/// How the server is reached, which decides where applications are.
struct Front {
  net::HostPort bound;  ///< The server's own listener.
  std::optional<net::TlsContext> tls;
  std::string domain;  ///< In lower case. With none, each application has a port.
  std::optional<PortRange> ports;

  // As people reach the server's own listener.
  net::HostPort outside;
  bool is_secure_outside = false;

  static Front of(const Config& config, net::HostPort bound, std::optional<net::TlsContext> tls);

  [[nodiscard]] std::string url_of_label(std::string_view label) const;
  [[nodiscard]] std::string url_of_port(std::uint16_t port) const;
};

}  // namespace drover::gateway
