#pragma once

#include <array>

#include "model/organization.h"

namespace drover {

/// GPUs, CPUs or memory, for rules that treat the three alike. Amounts are in its smallest unit.
struct Measure {
  std::string_view key;   ///< In Amounts and Resources.
  std::string_view noun;  ///< As in "GPU quota".
  std::int64_t most;      ///< The largest quota or limit.

  [[nodiscard]] bool is_memory() const { return key == "memory"; }
  [[nodiscard]] std::optional<std::int64_t> in(const Amounts& amounts) const;
  [[nodiscard]] std::int64_t in(const Resources& resources) const;

  /// "2" or "16Gi".
  [[nodiscard]] std::string number(std::int64_t amount) const;

  /// "2 GPUs" or "16Gi of memory".
  [[nodiscard]] std::string text(std::int64_t amount) const;
};

inline constexpr std::array<Measure, 3> measures{{{"gpus", "GPU", whole(1'000'000).count},
                                                  {"cpus", "CPU", whole(1'000'000).count},
                                                  {"memory", "memory", 16LL << 50}}};

}  // namespace drover
