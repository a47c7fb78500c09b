#include <algorithm>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connection_display.h"
#include "cli/display.h"
#include "model/connections.h"

namespace drover::cli {
namespace {

/// A flag may be repeated, and may hold several with commas between them.
std::vector<std::string> names_in(const Invocation& invocation, std::string_view flag) {
  std::vector<std::string> names;
  for (const std::string& value : invocation.values(flag)) {
    for (const std::string_view name : split(value, ',')) names.emplace_back(trim(name));
  }
  return names;
}

Sharing sharing_in(const Invocation& invocation) {
  return {names_in(invocation, "--user"), names_in(invocation, "--project"),
          invocation.is_on("--public")};
}

bool is_empty(const Sharing& sharing) {
  return sharing.users.empty() && sharing.projects.empty() && !sharing.public_;
}

void add(std::vector<std::string>& names, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

void remove(std::vector<std::string>& names, const std::vector<std::string>& gone) {
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(gone, name) > 0; });
}

Result<int> reshare(const Invocation& invocation, const std::function<void(Sharing&)>& edit) {
  auto client = TRY(client::Client::connect());
  auto reply = TRY(client.get(invocation.operands[0]));
  const std::int64_t id = reply->id;
  std::vector<ConnectionSpec> connections = connections_of(reply->spec);
  const std::string chosen = invocation.operands.size() > 1 ? invocation.operands[1] : "";
  if (connections.empty()) {
    return fail(ErrorCode::NotFound, formatted("workload {} has no connection", id),
                formatted("`drover update {} --connection NAME=PORT` adds one", id));
  }
  std::vector<std::string> names;
  names.reserve(connections.size());
  for (ConnectionSpec& connection : connections) {
    names.push_back(connection.name);
    if (chosen.empty() || connection.name == chosen) edit(connection);
  }
  if (!chosen.empty() && std::ranges::count(names, chosen) == 0) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} has no connection {}", id, quote(chosen)),
                suggest(chosen, names));
  }
  if (to_json(connections) == to_json(connections_of(reply->spec))) {
    note("That changes nothing.");
  } else {
    const Sharing& last = connections.back();
    const Value patch = reply->type == WorkloadType::inference
                            ? Value::map().add("serving", to_value(last))
                            : Value::map().add("connections", to_value(connections));
    reply = TRY(client.update(std::to_string(id), patch));
  }
  show_warnings(reply->warnings);
  return done(invocation.json() ? print_line(reply.json)
                                : connection_table(reply->connections).print());
}

Result<int> share(Invocation& invocation) {
  const Sharing given = sharing_in(invocation);
  if (is_empty(given)) {
    return invocation.misuse("say with whom", "give --user, --project or --public");
  }
  return reshare(invocation, [&](Sharing& sharing) {
    add(sharing.users, given.users);
    add(sharing.projects, given.projects);
    sharing.public_ = sharing.public_ || given.public_;
  });
}

Result<int> unshare(Invocation& invocation) {
  const Sharing given = sharing_in(invocation);
  return reshare(invocation, [&](Sharing& sharing) {
    if (is_empty(given)) sharing = {};
    remove(sharing.users, given.users);
    remove(sharing.projects, given.projects);
    sharing.public_ = sharing.public_ && !given.public_;
  });
}

}  // namespace

std::vector<Command> share_commands() {
  const std::vector<Flag> flags{{"--user", "NAME", "A user; repeatable"},
                                {"--project", "NAME", "A project's members; repeatable", 'p'},
                                {"--public", "", "Anybody, without signing in"}};
  return {
      {.name = "share",
       .usage = "W [CONNECTION] [flags]",
       .summary = "Let others open a workload's web applications, or call its model",
       .details = "It holds at once, for that connection or else for all. Whoever can open a "
                  "notebook or an editor can do all that its owner's account can.",
       .examples = {"drover share 12 --user bo", "drover share train tensorboard --project vision"},
       .flags = flags,
       .least_operands = 1,
       .most_operands = 2,
       .run = share},
      {.name = "unshare",
       .usage = "W [CONNECTION] [flags]",
       .summary = "Take back what `share` gave",
       .details = "With no flag, from everybody. What they have open is cut.",
       .examples = {"drover unshare 12 --user bo", "drover unshare 12"},
       .flags = flags,
       .least_operands = 1,
       .most_operands = 2,
       .run = unshare},
  };
}

}  // namespace drover::cli
