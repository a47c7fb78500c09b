#pragma once

// The names under which applications are served: LABEL.DOMAIN, and LABEL.localhost for a tunnel.

#include "model/workload.h"

namespace drover::gateway {

/// One connection of one workload.
struct ApplicationId {
  std::int64_t workload = 0;
  std::string connection;

  auto operator<=>(const ApplicationId&) const = default;
};

inline constexpr std::string_view tunnel_domain = "localhost";

/// "jupyter-12-5f0c1d2e3a4b". Its random end keeps it from being guessed, or ever used again.
std::string label_of(const WorkloadHeader& workload, std::string_view connection);

struct NamedApplication {
  ApplicationId id;
  std::string label;
};

/// What a Host header names, if it has that form. `domain` is in lower case, and may be empty.
std::optional<NamedApplication> application_in(std::string_view host, std::string_view domain);

}  // namespace drover::gateway
