#pragma once

#include "auth/auth.h"
#include "auth/secrets.h"
#include "control/control.h"
#include "files/work_dirs.h"

namespace drover::oidc {
class RelyingParty;
}

namespace drover::engines {
class PortLinks;
}

namespace drover::gateway {
class Gateway;
}

namespace drover::monitor {
class Monitor;
}

namespace drover::telemetry {
class SeriesStore;
}

namespace drover::api {

class AuditLog;
class Passes;
class Census;

/// What the routes work with.
struct Services {
  const Home& home;
  store::Store& store;
  control::Control& control;
  engines::Engine& engine;
  auth::Authority& authority;
  auth::People& people;
  auth::SignIn& sign_in;
  oidc::RelyingParty& relying_party;
  const files::WorkDirs& work_dirs;
  const auth::Secrets& secrets;
  AuditLog& audit;
  engines::PortLinks& port_links;
  gateway::Gateway& gateway;
  const telemetry::SeriesStore& series;
  const monitor::Monitor& monitor;
  Passes& passes;
  Census& census;

  /// All of the status but the caller and the counts.
  std::function<ServerStatus()> describe_server;
  std::function<Result<>()> reload;
  std::function<void()> shut_down;
};

}  // namespace drover::api
