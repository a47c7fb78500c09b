#include "gateway/headers.h"

#include <algorithm>

#include "base/text.h"

namespace drover::gateway {
namespace {

using net::is_same_in_any_case;

constexpr std::string_view cookie_prefix = "drover-app-";
constexpr std::string_view token_prefix = "drover_";

/// A browser takes such a cookie only from its own host, and only over TLS.
constexpr std::string_view host_only_prefix = "__Host-";

constexpr std::string_view of_one_hop[] = {
    "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
    "TE",         "Trailer",    "Transfer-Encoding",  "Content-Length",      "Upgrade"};

/// Those that the Connection headers name too.
class HopHeaders {
 public:
  explicit HopHeaders(const net::Fields& headers) {
    for (const auto& [name, value] : headers) {
      if (!is_same_in_any_case(name, "Connection")) continue;
      for (const std::string_view word : split(value, ',')) named_.emplace_back(trim(word));
    }
  }

  [[nodiscard]] bool contains(std::string_view name) const {
    const auto is_it = [&](std::string_view each) { return is_same_in_any_case(each, name); };
    return std::ranges::any_of(of_one_hop, is_it) || std::ranges::any_of(named_, is_it);
  }

 private:
  std::vector<std::string> named_;
};

/// WSGI reads an underscore as a hyphen.
bool tells_of_forwarding(std::string_view name) {
  std::string plain = to_lower(name);
  std::ranges::replace(plain, '_', '-');
  return plain.starts_with("x-forwarded-") || plain == "forwarded" || plain == "x-real-ip" ||
         plain == "x-scheme";
}

/// A cookie with no name is sent back as its bare value, so "=NAME=VALUE" sets NAME too.
bool is_own_cookie(std::string_view pair) {
  pair.remove_prefix(std::min(pair.size(), pair.find_first_not_of("= \t")));
  if (pair.starts_with(host_only_prefix)) pair.remove_prefix(host_only_prefix.size());
  return pair.starts_with(cookie_prefix);
}

bool holds_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  return is_same_in_any_case(authorization.substr(0, scheme.size()), scheme) &&
         trim(authorization.substr(scheme.size())).starts_with(token_prefix);
}

std::string without_own_cookies(std::string_view header) {
  std::vector<std::string> kept;
  for (const std::string_view pair : split(header, ';')) {
    if (!trim(pair).empty() && !is_own_cookie(pair)) kept.emplace_back(trim(pair));
  }
  return join(kept, "; ");
}

/// Other ports and sibling subdomains are the same site, so SameSite does not keep them out.
bool is_foreign(const net::Request& request, const Site& site, bool only_reads) {
  const auto relation = net::find_header(request.headers, "Sec-Fetch-Site");
  if (relation == "same-origin") return false;
  if (const auto origin = net::find_header(request.headers, "Origin")) {
    return !is_same_in_any_case(*origin, (site.is_secure ? "https://" : "http://") + site.host);
  }
  if (!relation || relation == "none") return false;
  return !only_reads || net::find_header(request.headers, "Sec-Fetch-Dest") != "document";
}

}  // namespace

std::string cookie_name(std::string_view label, const Site& site) {
  return formatted("{}{}{}", site.is_secure ? host_only_prefix : "", cookie_prefix, label);
}

std::string set_cookie(std::string_view label, const Site& site, std::string_view value,
                       Duration lifetime) {
  return formatted("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(label, site),
                   value, lifetime / 1s, site.is_secure ? "; Secure" : "");
}

Presented presented_in(const net::Request& request, std::string_view label, const Site& site) {
  Presented presented{.only_reads =
                          !request.wants_upgrade && is_among(request.method, "GET HEAD OPTIONS")};
  for (const auto& [name, value] : request.headers) {
    if (is_same_in_any_case(name, "Authorization") && holds_token(value)) presented.bearer = value;
    if (!is_same_in_any_case(name, "Cookie")) continue;
    const std::string start = cookie_name(label, site) + '=';
    for (const std::string_view part : split(value, ';')) {
      const std::string_view pair = trim(part);
      if (pair.starts_with(start)) presented.cookies.emplace_back(pair.substr(start.size()));
    }
  }
  presented.is_foreign = is_foreign(request, site, presented.only_reads);
  return presented;
}

net::Fields headers_for_application(const net::Request& request, const Site& site) {
  const HopHeaders hop(request.headers);
  net::Fields headers{{"Host", site.host}};
  headers.reserve(request.headers.size() + 6);
  for (const auto& [name, value] : request.headers) {
    if (hop.contains(name) || tells_of_forwarding(name) || is_same_in_any_case(name, "Host") ||
        is_same_in_any_case(name, "Expect") ||
        (is_same_in_any_case(name, "Authorization") && holds_token(value))) {
      continue;
    }
    if (!is_same_in_any_case(name, "Cookie")) {
      headers.emplace_back(name, value);
    } else if (std::string others = without_own_cookies(value); !others.empty()) {
      headers.emplace_back(name, std::move(others));
    }
  }
  if (request.wants_upgrade) {
    headers.emplace_back("Connection", "Upgrade");
    headers.emplace_back("Upgrade", net::find_header(request.headers, "Upgrade").value_or(""));
  }
  if (!request.peer_address.empty()) headers.emplace_back("X-Forwarded-For", request.peer_address);
  headers.emplace_back("X-Forwarded-Host", site.host);
  headers.emplace_back("X-Forwarded-Proto", site.is_secure ? "https" : "http");
  return headers;
}

net::Fields headers_for_client(net::Fields headers, bool switches_protocols) {
  const HopHeaders hop(headers);
  std::erase_if(headers, [&](const auto& header) {
    const auto& [name, value] = header;
    if (switches_protocols && is_same_in_any_case(name, "Upgrade")) return false;
    return hop.contains(name) || (is_same_in_any_case(name, "Set-Cookie") && is_own_cookie(value));
  });
  if (switches_protocols) headers.emplace_back("Connection", "Upgrade");
  return headers;
}

}  // namespace drover::gateway
