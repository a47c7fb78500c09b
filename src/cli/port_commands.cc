#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "client/client.h"
#include "client/port_forwarder.h"
#include "model/pod_features.h"
#include "model/serving.h"

namespace drover::cli {
namespace {

using client::Forward;
using protocol::ports::Destination;

struct PodForward {
  std::string address;
  int local_port = 0;
  std::string remote;
};
DROVER_RECORD(PodForward, (), address, local_port, remote)

struct PodForwardList {
  std::vector<PodForward> forwards;
};
DROVER_RECORD(PodForwardList, (), forwards)

Result<Forward> parse_forward(Invocation& invocation, std::string_view text) {
  const auto parts = split(text, ':');
  const std::string_view remote = parts.back();
  const auto local = parts.size() == 1 || parts[0].empty() ? 0 : parse_integer(parts[0]);
  const std::int64_t port = parse_integer(remote).value_or(0);
  const bool is_name = !remote.empty() && remote[0] >= 'a' && remote[0] <= 'z';
  if (parts.size() > 2 || !local || *local < 0 || *local > UINT16_MAX ||
      (!is_name && (port < 1 || port > UINT16_MAX))) {
    return invocation.misuse(quote(text) + " is not [LOCAL:]REMOTE",
                             "REMOTE is a port from 1 to 65535 or a connection's name, and LOCAL "
                             "a port, or 0 for any: 6006, 8000:6006, 0:jupyter");
  }
  Forward forward{.remote = std::string(remote), .destination = {static_cast<int>(port)}};
  if (parts.size() == 2) forward.local_port = static_cast<std::uint16_t>(*local);
  return forward;
}

Result<Destination> connection_named(const std::string& name, const WorkloadReport& workload) {
  std::vector<std::string> names;
  names.reserve(workload.spec.connections.size());
  for (const ConnectionSpec& connection : workload.spec.connections) {
    names.push_back(connection.name);
    if (connection.name != name) continue;
    if (connection.port) return Destination{*connection.port};
    return Destination{.variable = variable_of(connection)};
  }
  if (workload.type == WorkloadType::inference) {
    const std::optional<int> port = workload.spec.serving.value_or(Serving{}).port;
    if (name == serving_connection) {
      return port ? Destination{*port} : Destination{.variable = std::string(port_variable)};
    }
    names.emplace_back(serving_connection);
  }
  return fail(
      ErrorCode::NotFound,
      formatted("workload {} has no connection {}", client::reference_to(workload), quote(name)),
      names.empty() ? "give a port's number" : suggest(name, names));
}

Result<int> port_forward(Invocation& invocation) {
  std::vector<Forward> forwards;
  forwards.reserve(invocation.operands.size());
  for (std::size_t i = 1; i < invocation.operands.size(); ++i) {
    forwards.push_back(TRY(parse_forward(invocation, invocation.operands[i])));
  }
  auto client = TRY(client::Client::connect());
  const WorkloadReport workload = TRY(client.get(invocation.operands[0])).value;
  for (Forward& forward : forwards) {
    if (forward.destination.port != 0) continue;
    forward.destination = TRY(connection_named(forward.remote, workload));
  }
  const std::string reference = client::reference_to(workload);
  client::PortForwarder forwarder(client.address(), {reference, invocation.value("--pod")}, warn);
  TRY(forwarder.open_first_stream());

  PodForwardList report;
  std::string lines;
  bool is_loopback = true;
  const std::string host =
      invocation.has("--address") ? invocation.value("--address") : "127.0.0.1";
  for (Forward& forward : forwards) {
    TRY(forward.listen(host));
    const auto& address = forward.address;
    is_loopback = is_loopback && forward.is_on_loopback();
    report.forwards.push_back({address.host, address.port, forward.remote});
    lines +=
        formatted("{} leads to {} {} of workload {}\n", address.text(),
                  parse_integer(forward.remote) ? "port" : "connection", forward.remote, reference);
  }
  TRY(print_line(invocation.json() ? to_json(report) : lines));
  note(formatted("{} can connect there. Ctrl-C ends this.",
                 is_loopback ? "Any account on this machine" : "Anybody who reaches this machine"));
  return forwarder.serve(forwards);
}

}  // namespace

std::vector<Command> port_commands() {
  return {
      {.name = "port-forward",
       .usage = "W [LOCAL:]REMOTE... [flags]",
       .summary = "Serve ports of a running workload here",
       .details = "REMOTE is a port on the pod's loopback, or the name of one of the workload's "
                  "connections, or `serving` for a replica's port. LOCAL is by default the same "
                  "port if that is free; 0 is any. It "
                  "prints where it listens, and runs until Ctrl-C.",
       .examples = {"drover port-forward 12 6006", "drover port-forward 12 8000:6006 0:5678"},
       .flags = {{"--pod", "POD", "That pod, by name or rank, rather than the first"},
                 {"--address", "ADDRESS", "Listen there (default: 127.0.0.1)"}},
       .least_operands = 2,
       .most_operands = any_number,
       .run = port_forward},
  };
}

}  // namespace drover::cli
