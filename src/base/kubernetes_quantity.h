#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace drover {

/// Reads "2", "0.5", "250m", "100n", "16Gi", "1e9" or "129M" as Kubernetes does, times `factor`
/// and rounded up: 1000 gives a Milli's count. Nothing if it is malformed, negative or over 2^60.
std::optional<std::int64_t> parse_kubernetes_quantity(std::string_view text,
                                                      std::int64_t factor = 1);

}  // namespace drover
