#include "base/mapping.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "client/ssh/connection.h"
#include "client/ssh/tunnel.h"

namespace drover::cli {
namespace {

using client::ssh::Entrance;
using client::ssh::open_entrance;
using client::ssh::usual_port;

struct ForwardedPort {
  int local_port = 0;
  int remote_port = 0;
};
DROVER_RECORD(ForwardedPort, (), local_port, remote_port)

struct TunnelReport {
  std::string url;
  std::vector<ForwardedPort> forwards;
};
DROVER_RECORD(TunnelReport, (), url, forwards)

Result<std::uint16_t> port_in(Invocation& invocation, std::string_view flag, std::string_view text,
                              std::int64_t least) {
  const std::int64_t port = parse_integer(text).value_or(-1);
  if (port >= least && port <= UINT16_MAX) return static_cast<std::uint16_t>(port);
  return invocation.misuse_of(flag, {.message = quote(text) + " is not a port",
                                     .hint = formatted("give a number from {} to 65535", least)});
}

/// The server's comes first. A port that was not asked for by number gives way to any free one.
Result<std::vector<Entrance>> open_entrances(Invocation& invocation) {
  const std::vector<std::string> forwards = invocation.values("--forward");
  std::vector<Entrance> entrances;
  entrances.reserve(forwards.size() + 1);
  const auto add = [&](std::uint16_t port, bool is_given,
                       std::optional<std::uint16_t> remote_port) -> Result<> {
    auto entrance = open_entrance(port, remote_port);
    if (!entrance && !is_given) entrance = open_entrance(0, remote_port);
    entrances.push_back(TRY(std::move(entrance)));
    return {};
  };
  const bool has_port = invocation.has("--port");
  TRY(add(has_port ? TRY(port_in(invocation, "--port", invocation.value("--port"), 0)) : usual_port,
          has_port, std::nullopt));
  for (const std::string_view forward : forwards) {
    const auto colon = forward.find(':');
    const bool has_local = colon != std::string_view::npos;
    const std::uint16_t remote =
        TRY(port_in(invocation, "--forward", forward.substr(has_local ? colon + 1 : 0), 1));
    TRY(add(TRY(port_in(invocation, "--forward", forward.substr(0, colon), 0)), has_local, remote));
  }
  return entrances;
}

Result<int> tunnel(Invocation& invocation) {
  const std::vector<Entrance> entrances = TRY(open_entrances(invocation));
  const auto target = TRY(client::find_server()).address.ssh;
  if (!target) {
    return fail(ErrorCode::Invalid, "this server is not reached through ssh, so needs no tunnel",
                "`drover status` shows its address; `drover login ssh://HOST` chooses another");
  }
  const bool has_tls = TRY(client::ssh::connect_to_listener(*target)).url.starts_with("https:");
  TunnelReport report{
      formatted("{}://{}", has_tls ? "https" : "http", entrances[0].address.text())};
  std::string lines = report.url + '\n';
  for (const Entrance& entrance : entrances) {
    if (!entrance.remote_port) continue;
    report.forwards.push_back({entrance.address.port, *entrance.remote_port});
    lines += formatted("{} leads to port {} of {}\n", entrance.address.text(),
                       *entrance.remote_port, target->host);
  }
  TRY(print_line(invocation.json() ? to_json(report) : lines));
  note("The server asks for a token there: `drover token create` makes one. Ctrl-C ends this.");
  return client::ssh::serve_tunnel(*target, entrances, warn);
}

}  // namespace

std::vector<Command> tunnel_commands() {
  return {
      {.name = "tunnel",
       .usage = "[flags]",
       .summary = "Serve the server's HTTP address here, through ssh",
       .details = "After `drover login ssh://HOST`, it prints a URL on this machine's loopback, "
                  "and runs until Ctrl-C. The server asks for a token there, as on any port.",
       .examples = {"drover tunnel", "drover tunnel --port 8000 --forward 6006"},
       .flags = {{"--port", "PORT", "The port here (default: 7420, or any free one)"},
                 {"--forward", "[LOCAL:]PORT", "Also serve that port of the host; repeatable",
                  'L'}},
       .run = tunnel},
  };
}

}  // namespace drover::cli
