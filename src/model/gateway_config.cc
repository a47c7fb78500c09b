#include "model/gateway_config.h"

#include <algorithm>

#include "base/text.h"

namespace drover {
namespace {

constexpr std::size_t longest_label = 63;
constexpr std::size_t longest_domain = 253 - longest_label - 1;

bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= longest_label && !label.starts_with('-') &&
         !label.ends_with('-') &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

Result<> check_domain(const std::string& domain) {
  const std::string lower = to_lower(domain);
  const auto labels = split(lower, '.');
  if (domain.size() <= longest_domain && std::ranges::all_of(labels, is_label) &&
      !parse_integer(labels.back())) {
    return {};
  }
  return fail_field("gateway.domain", quote(domain) + " is not a domain's name",
                    "write it as apps.example.org, with no scheme, port or *");
}

}  // namespace

std::optional<PortRange> port_range_of(const GatewayConfig& gateway) {
  const auto ends = split(gateway.ports, '-');
  const std::int64_t first = parse_integer(trim(ends.front())).value_or(0);
  const std::int64_t last = parse_integer(trim(ends.back())).value_or(0);
  if (ends.size() > 2 || first < 1 || last < first || last > UINT16_MAX) return std::nullopt;
  return PortRange{static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(last)};
}

Result<> check_gateway(const GatewayConfig& gateway) {
  if (!gateway.domain.empty()) TRY(check_domain(gateway.domain));
  if (gateway.ports.empty()) return {};
  if (!gateway.domain.empty()) {
    return fail_field("gateway.ports", "with a domain, applications have no ports of their own",
                      "remove one of the two");
  }
  if (port_range_of(gateway)) return {};
  return fail_field("gateway.ports", quote(gateway.ports) + " is not a range of ports",
                    "write it as 7500-7599, with numbers from 1 to 65535");
}

}  // namespace drover
