#pragma once

// The `env` of a crew's containers.

#include "engines/kubernetes/objects/attempt_secret.h"

namespace drover::engines::kubernetes {

struct PodVariables {
  Value main;
  std::map<std::string, Value> sides;  ///< By their containers' names.

  /// For each of the crew's pods. They hold the variables that differ between those.
  std::vector<std::map<std::string, std::string>> annotations;
};

Result<PodVariables> variables_of(const Crew& crew, AttemptSecret& secret);

/// Where a replica is to listen; nothing for another workload.
std::optional<int> serving_port_of(const WorkloadSpec& spec);

/// Whether no fragment of a pod may set it in Drover's place.
bool is_fixed_variable(std::string_view name);

/// Kubernetes expands only the variables that come earlier in `env`. This puts those first.
void order_by_use(Value& env);

/// Has the runner expand the variables in a container's probes, where they use any.
void expand_in_probes(Value& container);

/// A text that Kubernetes expands to this one.
std::string unexpanded(std::string_view text);

bool is_utf8(std::string_view text);

}  // namespace drover::engines::kubernetes
