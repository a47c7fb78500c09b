#pragma once

#include <map>
#include <set>

#include "model/config.h"
#include "model/node.h"

namespace drover::engines::kubernetes {

/// A cluster's nodes, and what other people's pods hold of them. No I/O, and not thread-safe.
class Survey {
 public:
  /// Pods of that server's attempts are not foreign.
  explicit Survey(std::string server);
  Survey(Survey&&) noexcept;
  ~Survey();

  // Each says whether `nodes` may have changed.
  bool take_node(const Value& node, bool is_removed);
  bool take_pod(const Value& pod, bool is_removed);

  /// A node belongs to the first of the cluster's pools that selects it.
  [[nodiscard]] std::vector<Node> nodes(const std::vector<PoolConfig>& pools) const;

  enum class Health : std::uint8_t { ready, silent, gone };
  [[nodiscard]] Health health_of(const std::string& node) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::engines::kubernetes
