#pragma once

#include <optional>
#include <string>

#include "model/config.h"

namespace drover {

/// A pool's dcgmExporter, for one node. With no address, its name stands in. Nothing if they are
/// not a host's.
std::optional<std::string> exporter_url(std::string_view pattern, const std::string& node,
                                        const std::string& address);

Result<> check_exporter(const PoolConfig& pool);

}  // namespace drover
