#pragma once

#include "model/config.h"

namespace drover {

struct PortRange {
  std::uint16_t first = 0;
  std::uint16_t last = 0;

  [[nodiscard]] bool contains(std::uint16_t port) const { return port >= first && port <= last; }
};

/// Nothing if any port will do, or the text is not a range.
std::optional<PortRange> port_range_of(const GatewayConfig& gateway);

Result<> check_gateway(const GatewayConfig& gateway);

}  // namespace drover
