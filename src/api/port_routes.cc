// Connections to a pod's ports, and SSH. Each is an exec stream of the caller's own.

#include <sys/socket.h>

#include "api/audited_call.h"
#include "api/entry.h"
#include "api/external.h"
#include "api/intake.h"
#include "api/route.h"
#include "base/exec_stream.h"
#include "base/frame.h"
#include "base/mapping.h"
#include "model/ssh_report.h"

namespace drover::api {
namespace {

using exec_stream::ExecStart;
using exec_stream::Service;

Result<> check_entry(Call& call, std::string_view command) {
  TRY(refuse_if_external(call, Deed::exec));
  TRY(check_may_reach_in(call));
  return check_wants_websocket(call, command);
}

/// The call is in the audit log before anything can be sent.
Result<Fd> open_stream(Call& call) {
  const EnteredPod pod = TRY(find_pod_to_enter(call, call.text("pod")));
  Fd stream = TRY(call.services.engine.exec(pod.key, pod.rank));
  TRY(call.audit->before_command(""));
  return stream;
}

Result<> admit_ports(std::string_view first) {
  if (first.starts_with(exec_stream::start)) {
    const auto start = from_own_json<ExecStart>(first.substr(1));
    if (start && start->service == Service::ports) return {};
  }
  return fail(ErrorCode::Invalid, "the first message must be on channel 5, and ask for ports");
}

Result<> forward_ports(Call& call) {
  TRY(check_entry(call, "drover port-forward"));
  Fd stream = TRY(open_stream(call));
  call.has_replied = true;
  return call.exchange.relay_websocket(std::move(stream), admit_ports);
}

Result<> ssh(Call& call) {
  TRY(check_entry(call, "drover ssh"));
  const SshConfig config = call.services.control.config()->ssh;
  TRY(SshReport{config.enabled}.check());
  Fd stream = TRY(open_stream(call));
  const std::string start = encode_frame(
      exec_stream::start,
      to_json(ExecStart{
          .command = {config.sshd}, .container = call.text("container"), .service = Service::ssh}));
  // If the pod has gone, the stream has its last words for the caller.
  ::send(stream.get(), start.data(), start.size(), MSG_NOSIGNAL);
  call.has_replied = true;
  return call.exchange.relay_websocket(std::move(stream));
}

Result<> describe_ssh(Call& call) {
  return call.reply_json(to_value(SshReport{call.services.control.config()->ssh.enabled}));
}

}  // namespace

std::vector<Route> port_routes() {
  const Parameter pod{"pod", "string", "A pod's name, rank or host name"};
  return {
      Route("GET", "/api/v1/workloads/{id}/ports", Permission::owner, forward_ports, "forwardPorts",
            "Carry connections to a pod's ports, over a WebSocket")
          .takes({pod})
          .gives({}, 101),
      Route("GET", "/api/v1/workloads/{id}/ssh", Permission::owner, ssh, "openSsh",
            "Speak SSH with a pod, over a WebSocket")
          .takes({pod, {"container", "string", "A container's name; by default the main one"}})
          .gives({}, 101),
      Route("GET", "/api/v1/ssh", Permission::signed_in, describe_ssh, "getSsh",
            "Tell whether SSH into pods is allowed")
          .gives(json_of<SshReport>),
  };
}

}  // namespace drover::api
