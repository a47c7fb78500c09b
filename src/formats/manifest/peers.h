#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::formats::manifest {

/// The host names that a kind's own controller would give a gang's pods. Under Drover they have
/// others.
struct Peers {
  std::vector<std::string> stems;  ///< Each role's, such as "train-worker-"; an index follows.
  std::string first;               ///< The pod of rank 0, such as "train-master-0".
  std::string subdomain;           ///< If a name resolves only with this after it.

  /// `text` with $(DROVER_MASTER_ADDR) wherever it names the first pod.
  [[nodiscard]] std::string rewritten(std::string_view text) const;

  [[nodiscard]] bool are_named_in(std::string_view text) const;
};

}  // namespace drover::formats::manifest
