// The route that runs a command in a pod.

#include "api/audited_call.h"
#include "api/entry.h"
#include "api/external.h"
#include "api/intake.h"
#include "api/route.h"
#include "base/exec_stream.h"
#include "base/mapping.h"

namespace drover::api {
namespace {

/// The other services have routes of their own, with their own rules and entries in the audit log.
/// A message that cannot be read is left to the runner, which says what is wrong with it.
Result<> check_service(std::string_view first) {
  const auto start = from_own_json<exec_stream::ExecStart>(first.substr(1));
  if (!start || start->service == exec_stream::Service::command) return {};
  return fail(ErrorCode::Forbidden, "this route only runs commands", "leave out `service`");
}

Result<> exec(Call& call) {
  TRY(refuse_if_external(call, Deed::exec));
  TRY(check_may_reach_in(call));
  TRY(check_wants_websocket(call, "drover exec"));
  const EnteredPod pod = TRY(find_pod_to_enter(call, call.text("pod")));
  Fd stream = TRY(call.services.engine.exec(pod.key, pod.rank));
  call.has_replied = true;
  return call.exchange.relay_websocket(std::move(stream), [&](std::string_view first) {
    return check_service(first).and_then([&] { return call.audit->before_command(first); });
  });
}

}  // namespace

std::vector<Route> exec_routes() {
  const Parameter pod{"pod", "string", "A pod's name, rank or host name"};
  return {
      Route("GET", "/api/v1/workloads/{id}/exec", Permission::owner, exec, "exec",
            "Run a command in its pod, over a WebSocket")
          .takes(std::vector{pod})
          .gives({}, 101),
  };
}

}  // namespace drover::api
