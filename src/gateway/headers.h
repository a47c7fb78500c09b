#pragma once

// What the gateway reads from headers, and which of them it passes on.

#include "net/server.h"

namespace drover::gateway {

/// Where a request was sent, as its sender sees it.
struct Site {
  std::string host;  ///< The Host header.
  bool is_secure = false;
};

/// What a request shows to be let in.
struct Presented {
  std::optional<std::string> bearer;  ///< The header, if it holds a token of Drover's.
  std::vector<std::string> cookies;   ///< The values under the application's cookie name.
  bool is_foreign = false;            ///< A page of another origin made it.
  bool only_reads = false;
};

std::string cookie_name(std::string_view label, const Site& site);
std::string set_cookie(std::string_view label, const Site& site, std::string_view value,
                       Duration lifetime);

Presented presented_in(const net::Request& request, std::string_view label, const Site& site);

/// Without Drover's credentials, and with X-Forwarded-For, -Host and -Proto.
net::Fields headers_for_application(const net::Request& request, const Site& site);

/// Without any that would set one of Drover's cookies.
net::Fields headers_for_client(net::Fields headers, bool switches_protocols);

}  // namespace drover::gateway
