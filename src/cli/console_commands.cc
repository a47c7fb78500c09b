#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/one_time_link.h"
#include "client/client.h"
#include "client/ssh/connection.h"
#include "client/ssh/tunnel.h"

namespace drover::cli {
namespace {

Result<> present(const Invocation& invocation, const std::string& link) {
  return present_link(invocation, link, "15 minutes", "drover-console");
}

Result<int> serve_through_ssh(const Invocation& invocation, const client::SshTarget& target,
                              const std::string& link, std::optional<std::int64_t> port) {
  auto entrance = client::ssh::open_entrance(
      static_cast<std::uint16_t>(port.value_or(client::ssh::usual_port)), std::nullopt);
  if (!entrance && !port) entrance = client::ssh::open_entrance(0, std::nullopt);
  std::vector<client::ssh::Entrance> entrances;
  entrances.push_back(TRY(std::move(entrance)));
  const bool has_tls = TRY(client::ssh::connect_to_listener(target)).url.starts_with("https:");
  TRY(present(invocation, formatted("{}://{}{}", has_tls ? "https" : "http",
                                    entrances[0].address.text(), link.substr(link.rfind('/')))));
  if (has_tls) note("The browser will warn that the server's certificate is for another name.");
  note("It leads through ssh for as long as this runs. Ctrl-C ends it.");
  return client::ssh::serve_tunnel(target, entrances, warn);
}

Result<int> open_console(Invocation& invocation) {
  const auto port = TRY(invocation.number("--port"));
  if (port > UINT16_MAX) return invocation.misuse_of("--port", {.message = "it is over 65535"});
  auto client = TRY(client::Client::connect());
  const client::Address& address = client.address();
  if (port && !address.ssh) {
    return invocation.misuse_of(
        "--port", {.message = "this server is not reached through ssh", .hint = "leave it out"});
  }
  const auto made = TRY(client.create_sign_in_link());
  if (invocation.json()) return done(print_line(made.json));
  if (address.ssh) return serve_through_ssh(invocation, *address.ssh, made->link, port);
  TRY(present(invocation, made->link));
  note_if_out_of_reach(made->link);
  return 0;
}

}  // namespace

std::vector<Command> console_commands() {
  return {
      {.name = "console",
       .usage = "[flags]",
       .summary = "Open the web console, signed in",
       .details = "It prints a one-time link, and opens that in a browser if there is one. Signed "
                  "in through ssh, it goes on carrying the browser's connections until Ctrl-C.",
       .examples = {"drover console", "drover console --no-browser"},
       .flags = {{"--no-browser", "", "Only print the link"},
                 {"--port", "PORT", "Through ssh, the port on this machine (default: 7420)"}},
       .run = open_console},
  };
}

}  // namespace drover::cli
