#include "base/text.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

Result<ServerOptions> server_options(Invocation& invocation) {
  if (invocation.has("--listen")) {
    const auto address = net::parse_host_port(invocation.value("--listen"));
    if (!address) return invocation.misuse_of("--listen", address.error());
  }
  return ServerOptions{invocation.value("--config"), invocation.value("--listen")};
}

Result<int> server(Invocation& invocation) {
  return done(invocation.home->server(TRY(server_options(invocation))));
}

Result<int> up(Invocation& invocation) {
  return done(invocation.home->up(TRY(server_options(invocation)), invocation.json()));
}

Result<int> down(Invocation& invocation) {
  return done(invocation.home->down());
}

Result<int> doctor(Invocation& invocation) {
  const Result<> outcome = invocation.home->doctor(invocation.value("--config"), invocation.json());
  if (outcome) return 0;
  // With --json, the findings are all that standard output may hold.
  report_error(outcome.error());
  return 1;
}

Result<int> backup(Invocation& invocation) {
  return done(invocation.home->backup(invocation.operands[0], !invocation.is_on("--no-work-dirs")));
}

Result<int> restore(Invocation& invocation) {
  return done(invocation.home->restore(invocation.operands[0]));
}

Result<int> openapi(Invocation& invocation) {
  return done(invocation.home->openapi());
}

Result<int> print_schema(Invocation& invocation) {
  return done(invocation.home->schema());
}

constexpr std::string_view reference_pages = "cli|spec|configuration|api|variables";

Result<int> print_reference(Invocation& invocation) {
  const std::string& page = invocation.operands[0];
  const auto pages = split(reference_pages, '|');
  if (std::ranges::count(pages, page) == 0) {
    return invocation.misuse(formatted("there is no reference {}", quote(page)),
                             suggest(page, std::vector<std::string>(pages.begin(), pages.end())));
  }
  return done(invocation.home->reference(page));
}

Result<int> status(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.status());
  if (invocation.json()) return done(print_line(reply.json));
  TRY(print_facts({
      {"Server", formatted("drover {} on {}, pid {}", reply->version, reply->host, reply->pid)},
      {"Address", reply->url},
      {"Home", reply->home},
      {"Started", local_time(reply->started_at)},
      {"You", reply->user + (reply->administrator ? " (administrator)" : "")},
      {"Runs", formatted("{} running, {} pending", reply->running, reply->pending)},
  }));
  show_warnings(reply->warnings);
  return 0;
}

Result<int> reload(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.reload());
  show_warnings(reply->warnings);
  return done(print_line(invocation.json() ? reply.json : "The configuration is in force."));
}

Result<int> print_version(Invocation& invocation) {
  return done(print_line(invocation.json()
                             ? write_json(Value::map().add("version", Value::of(version())))
                             : formatted("drover {}", version())));
}

}  // namespace

std::vector<Command> server_commands() {
  const Flag config{"--config", "FILE", "The configuration (default: config.yaml in DROVER_HOME)"};
  const Flag listen{"--listen", "HOST:PORT", "Where to listen; port 0 takes any free one"};
  return {
      {.name = "up",
       .usage = "[flags]",
       .summary = "Start the server in the background",
       .details = "It prints a one-time link that signs you in to the web console.",
       .examples = {"drover up", "drover up --listen 127.0.0.1:8000"},
       .flags = {config, listen},
       .run = up},
      {.name = "down",
       .summary = "Stop the server; workloads go on",
       .examples = {"drover down"},
       .run = down},
      {.name = "server",
       .usage = "[flags]",
       .summary = "Run the server in the foreground",
       .examples = {"drover server --config /etc/drover/config.yaml"},
       .flags = {config, listen},
       .run = server},
      {.name = "status",
       .summary = "Show whether the server answers, and who you are to it",
       .examples = {"drover status"},
       .run = status},
      {.name = "doctor",
       .usage = "[flags]",
       .summary = "Check the machine and the configuration",
       .details = "Says how to mend each finding. On a Slurm pool it runs one tiny job.",
       .examples = {"drover doctor"},
       .flags = {config},
       .run = doctor},
      {.name = "reload",
       .summary = "Make the server read its configuration again",
       .examples = {"drover reload"},
       .run = reload},
      {.name = "backup",
       .usage = "FILE [flags]",
       .summary = "Write the server's state to an archive",
       .details = "The server may be running.",
       .examples = {"drover backup drover.tar.gz"},
       .flags = {{"--no-work-dirs", "", "Leave out workloads' own directories"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = backup},
      {.name = "restore",
       .usage = "FILE",
       .summary = "Unpack a backup into an empty DROVER_HOME",
       .examples = {"DROVER_HOME=/srv/drover drover restore drover.tar.gz"},
       .least_operands = 1,
       .most_operands = 1,
       .run = restore},
      {.name = "openapi",
       .summary = "Print the OpenAPI document of this version's API",
       .details = "It needs no server.",
       .examples = {"drover openapi > openapi.json"},
       .run = openapi},
      {.name = "schema",
       .summary = "Print the JSON Schema of a spec, for editors",
       .details = "It needs no server. An editor that is given it completes, explains and checks "
                  "Drover YAML.",
       .examples = {"drover schema > drover.schema.json"},
       .run = print_schema},
      {.name = "reference",
       .usage = reference_pages,
       .summary = "Print a reference page of this version, in Markdown",
       .details = "It needs no server.",
       .examples = {"drover reference spec | less", "drover reference configuration"},
       .least_operands = 1,
       .most_operands = 1,
       .run = print_reference},
      {.name = "version",
       .summary = "Print this program's version",
       .examples = {"drover version"},
       .run = print_version},
  };
}

}  // namespace drover::cli
