#pragma once

// What Kubernetes' own scheduler makes of a node and a pod. No I/O.

#include <map>

#include "base/fragment.h"

namespace drover::engines::kubernetes {

/// By resource: "cpu" in thousandths, and any other in its own unit.
using Amounts = std::map<std::string, std::int64_t, std::less<>>;

/// Of a map such as `requests` or `allocatable`.
Amounts amounts_in(const Value& resources);

/// What a pod holds of its node, with its init containers, sidecars and overhead.
Amounts requests_of(const Value& pod);

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

bool tolerates(const Value& pod_spec, const Taint& taint);

using Labels = std::map<std::string, std::string, std::less<>>;

/// Whether the node is one that its required node affinity allows. An empty term allows none.
bool has_affinity_for(const Value& pod_spec, const std::string& node, const Labels& labels);

/// By its nodeSelector and its required node affinity.
bool may_go_to(const Value& pod_spec, const std::string& node, const Labels& labels);

}  // namespace drover::engines::kubernetes
