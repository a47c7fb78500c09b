#pragma once

// A container's ports, and the probes that may name them.

#include <vector>

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

struct Port {
  std::string name;
  Value number;
};

/// A port is open whether or not it is listed, so only those that ask for more stay.
Result<std::vector<Port>> take_ports(Reading& reading, Value& container);

/// The number that `port` is, or names.
Result<Value> number_of_port(const Value& port, const std::vector<Port>& ports);

/// Puts numbers in place of the names of ports in the container's probes and hooks.
Result<> resolve_port_names(Value& container, const std::vector<Port>& ports);

/// The spec's `probes`. One that only a kubelet can make stays in the container.
Result<Value> take_probes(Value& container);

}  // namespace drover::formats::manifest
