#pragma once

#include <functional>

#include "model/audit.h"

namespace drover::auth {
class Authority;
class People;
class Vault;
}  // namespace drover::auth

namespace drover::control {
class Control;
}

namespace drover::engines {
class PortLinks;
}

namespace drover::serving {
class Balancer;
class Fleet;
}  // namespace drover::serving

namespace drover::store {
class Store;
}

namespace drover::gateway {

/// What the gateway needs of the rest of the server.
struct Parts {
  store::Store& store;
  control::Control& control;
  auth::Authority& authority;
  auth::People& people;
  const auth::Vault& vault;
  engines::PortLinks& port_links;
  serving::Fleet& fleet;
  std::function<Result<>(const AuditEntry&)> audit;
};

}  // namespace drover::gateway
