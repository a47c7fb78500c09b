#pragma once

// The checks that a runner makes of its pod. The rules of messages.h hold here too.

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/time.h"

namespace drover::protocol {

/// With none of `arguments` and `text` it tries the port, with a GET if it has a path.
struct Probe {
  std::vector<std::string> arguments;
  std::string text;  ///< For the main container's shell.
  std::string path;
  std::optional<int> port;  ///< By default that of $PORT.
  Duration delay{};
  Duration period{};
  Duration timeout{};
  int failures = 1;

  [[nodiscard]] bool is_command() const { return !arguments.empty() || !text.empty(); }
};
DROVER_RECORD(Probe, (), arguments, text, path, port, delay, period, timeout, failures)

struct Probes {
  std::optional<Probe> startup;
  std::optional<Probe> readiness;
  std::optional<Probe> liveness;
};
DROVER_RECORD(Probes, (), startup, readiness, liveness)

}  // namespace drover::protocol
