#include <algorithm>
#include <thread>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/following.h"
#include "cli/one_time_link.h"
#include "client/connections.h"
#include "client/ssh/connection.h"
#include "client/ssh/tunnel.h"
#include "model/serving.h"

namespace drover::cli {
namespace {

constexpr Duration longest_pause = 1s;
constexpr int timed_out = 124;
constexpr std::string_view ticket_life = "five minutes";

/// So that a workload's tunnel has the same port each time, and the browser keeps its settings.
constexpr std::int64_t first_tunnel_port = 20'000;
constexpr std::int64_t tunnel_ports = 10'000;

Result<> print_connections(const Invocation& invocation,
                           const client::Reply<ConnectionList>& reply) {
  if (invocation.json()) return print_line(reply.json);
  Table table({"ID", "WORKLOAD", "USER", "PHASE", "CONNECTION", "URL"});
  for (const ConnectionReport& each : reply->connections) {
    table.add({std::to_string(each.workload), each.workload_name, each.user, phase_cell(each.phase),
               each.name, each.url});
  }
  if (!table.empty()) TRY(table.print());
  note(table.empty() ? "There is nothing to open. Try `drover submit --software jupyterlab`."
                     : "`drover connect ID CONNECTION` opens one.");
  return {};
}

std::string news_of(client::Client& client, const ConnectionReport& connection) {
  if (connection.phase == Phase::Running) {
    return formatted("Running: waiting for {} to listen; `drover logs {}` shows what it says",
                     connection.name, connection.workload);
  }
  // Why it waits is worked out only for those who can see the workload.
  if (connection.phase == Phase::Pending) {
    if (const auto workload = client.get(std::to_string(connection.workload))) {
      return standing_text(workload->value);
    }
  }
  return standing_text(connection);
}

/// False at the deadline. One that is not there is left for the ticket's request to explain.
Result<bool> await_application(client::Client& client, ConnectionList list, const std::string& name,
                               net::Deadline deadline) {
  std::string said;
  for (Duration pause = 20ms;; pause = std::min(pause * 3 / 2, longest_pause)) {
    const auto found = std::ranges::find(list.connections, name, &ConnectionReport::name);
    if (found == list.connections.end() || !found->problem) return true;
    const ErrorDetail& problem = *found->problem;
    if (problem.code != name_of(ErrorCode::Unavailable)) {
      return fail(ErrorCode::Conflict, problem.message, problem.hint);
    }
    if (net::Clock::now() >= deadline) {
      report_error({.message = "the time is up, and " + problem.message, .hint = problem.hint});
      return false;
    }
    if (std::string news = news_of(client, *found); news != said) note(said = std::move(news));
    std::this_thread::sleep_until(std::min(net::Clock::now() + pause, deadline));
    list = TRY(client::list_connections(client, std::to_string(found->workload))).value;
  }
}

Result<client::ssh::Entrance> open_entrance(std::optional<std::int64_t> given, std::int64_t id) {
  const std::int64_t port = given.value_or(first_tunnel_port + id % tunnel_ports);
  auto entrance = client::ssh::open_entrance(static_cast<std::uint16_t>(port), std::nullopt);
  return entrance || given ? std::move(entrance) : client::ssh::open_entrance(0, std::nullopt);
}

Result<int> serve_through_ssh(const Invocation& invocation, const client::SshTarget& target,
                              const TicketReport& ticket, std::optional<std::int64_t> port,
                              const std::string& name) {
  std::vector<client::ssh::Entrance> entrances;
  entrances.push_back(TRY(open_entrance(port, ticket.workload)));
  const bool has_tls = TRY(client::ssh::connect_to_listener(target)).url.starts_with("https:");
  TRY(present_link(invocation,
                   formatted("{}://{}:{}{}", has_tls ? "https" : "http", ticket.tunnel_host,
                             entrances[0].address.port, ticket.link.substr(path_in(ticket.link))),
                   ticket_life, name));
  if (has_tls) note("The browser will warn that the server's certificate is for another name.");
  note("It leads through ssh for as long as this runs. Ctrl-C ends it, and not the workload.");
  return client::ssh::serve_tunnel(target, entrances, warn);
}

Result<net::Deadline> deadline_in(Invocation& invocation) {
  if (!invocation.has("--timeout")) return net::never;
  const auto timeout = parse_duration(invocation.value("--timeout"));
  if (!timeout) return invocation.misuse_of("--timeout", timeout.error());
  return net::Clock::now() + *timeout;
}

Result<int> connect(Invocation& invocation) {
  const net::Deadline deadline = TRY(deadline_in(invocation));
  const auto port = TRY(invocation.number("--port"));
  if (port > UINT16_MAX) return invocation.misuse_of("--port", {.message = "it is over 65535"});
  const std::vector<std::string>& operands = invocation.operands;
  auto client = TRY(client::Client::connect());
  if (port && !client.address().ssh) {
    return invocation.misuse_of(
        "--port", {.message = "this server is not reached through ssh", .hint = "leave it out"});
  }
  const auto list = TRY(client::list_connections(client, operands.empty() ? "" : operands[0]));
  if (operands.empty() || (operands.size() == 1 && list->total > 1)) {
    return done(print_connections(invocation, list));
  }
  TicketRequest request{operands[0], operands.size() > 1 ? operands[1] : ""};
  if (!list->connections.empty()) {
    request.workload = std::to_string(list->connections[0].workload);
    if (request.connection.empty()) request.connection = list->connections[0].name;
  }
  outlast_restarts(client, deadline);
  if (!TRY(await_application(client, list.value, request.connection, deadline))) return timed_out;

  const auto ticket = TRY(client::create_ticket(client, request));
  if (invocation.json()) return done(print_line(ticket.json));
  const std::string name = net::percent_encode(ticket->connection);
  if (const auto& target = client.address().ssh) {
    return serve_through_ssh(invocation, *target, ticket.value, port, name);
  }
  TRY(present_link(invocation, ticket->link, ticket_life, name));
  if (ticket->connection == serving_connection) {
    note(formatted("Programs call {}, with a token from `drover token create` as their API key.",
                   printable(ticket->link.substr(0, path_in(ticket->link)))));
  }
  note_if_out_of_reach(ticket->link);
  return 0;
}

}  // namespace

std::vector<Command> connect_commands() {
  return {
      {.name = "connect",
       .usage = "[W [CONNECTION]] [flags]",
       .summary = "Open a workload's web application, such as JupyterLab",
       .details = "It waits until the application listens, prints a one-time link, and opens that "
                  "in a browser if there is one. With no W, or if W has several connections, it "
                  "lists those that you may open. Signed in through ssh, it goes on carrying the "
                  "browser's connections until Ctrl-C.",
       .examples = {"drover connect 12", "drover connect train tensorboard --no-browser"},
       .flags = {{"--no-browser", "", "Only print the link"},
                 {"--timeout", "DURATION", "Give up waiting after this long, with status 124"},
                 {"--port", "PORT", "Through ssh, the port on this machine"}},
       .most_operands = 2,
       .run = connect},
  };
}

}  // namespace drover::cli
