#include "gateway/front.h"

#include "base/text.h"
#include "net/web_url.h"
#include "os/machine.h"

namespace drover::gateway {
namespace {

std::string url_of(bool is_secure, const net::HostPort& address) {
  std::string url = (is_secure ? "https://" : "http://") + address.text();
  if (address.port == (is_secure ? 443 : 80)) url.resize(url.rfind(':'));
  return url;
}

}  // namespace

Front Front::of(const Config& config, net::HostPort bound, std::optional<net::TlsContext> tls) {
  Front front{std::move(bound), std::move(tls), to_lower(config.gateway.domain),
              port_range_of(config.gateway)};
  if (const auto given = net::parse_web_url(config.public_url)) {
    front.outside = given->address;
    front.is_secure_outside = given->is_secure;
    return front;
  }
  front.outside = front.bound;
  front.is_secure_outside = front.tls.has_value();
  if (is_among(front.bound.host, "0.0.0.0 ::")) front.outside.host = os::host_name();
  return front;
}

std::string Front::url_of_label(std::string_view label) const {
  return url_of(is_secure_outside, {formatted("{}.{}", label, domain), outside.port});
}

std::string Front::url_of_port(std::uint16_t port) const {
  return url_of(tls.has_value(), {outside.host, port});
}

}  // namespace drover::gateway
