#include "base/text.h"
#include "cli/commands.h"
#include "cli/unit_display.h"

namespace drover::cli {
namespace {

using client::Client;

Result<int> create(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const Value patch = TRY(unit_patch(invocation)).add("name", Value::of(name));
  auto client = TRY(Client::connect());
  return report_change(invocation, client.create_project(patch),
                       formatted("Project {} is created.", name));
}

Result<int> update(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const Value patch = TRY(unit_changes(invocation));
  auto client = TRY(Client::connect());
  return report_change(invocation, client.update_project(name, patch),
                       formatted("Project {} is changed.", name));
}

Result<int> remove(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  return report_change(invocation, client.delete_project(name),
                       formatted("Project {} is deleted.", name));
}

Result<int> add_member(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const std::string& user = invocation.operands[1];
  auto client = TRY(Client::connect());
  return report_change(invocation, client.add_member(name, user),
                       formatted("{} is a member of project {}.", user, name));
}

Result<int> remove_member(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const std::string& user = invocation.operands[1];
  auto client = TRY(Client::connect());
  return report_change(invocation, client.remove_member(name, user),
                       formatted("{} is no longer listed in project {}.", user, name));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.projects(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table = unit_table({"PROJECT", "DEPARTMENT"});
  for (const ProjectReport& project : reply->projects) {
    add_unit_rows(table, {project.name, project.department.value_or("")}, project, project.shares);
  }
  return done(print_page(invocation, std::move(table), page, reply->projects.size(), reply->total));
}

Result<int> get(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.project(invocation.operands[0]));
  if (invocation.json()) return done(print_line(reply.json));
  std::string members = reply->name == default_name ? "everybody" : join(reply->members, ", ");
  if (members.empty()) members = "none, so only administrators may use it";
  return done(print_unit(reply.value,
                         {{"Department", reply->department.value_or("")}, {"Members", members}},
                         reply->shares));
}

}  // namespace

std::vector<Command> project_commands() {
  const std::vector<Flag> flags = unit_flags({{"--department", "NAME", "The department it is in"}});
  return {
      {.name = "project create",
       .usage = "NAME [flags]",
       .summary = "Create a project",
       .details = "Without --pool, a quota or a limit holds in each pool. What is not given has "
                  "no bound.",
       .examples = {"drover project create vision --gpu-quota 4",
                    "drover project create nlp --department ai --pool h100 --gpu-limit 8"},
       .flags = flags,
       .least_operands = 1,
       .most_operands = 1,
       .run = create},
      {.name = "project update",
       .usage = "NAME [flags]",
       .summary = "Change a project's quotas, limits, weight, rank or department",
       .details = "The value `none` clears one.",
       .examples = {"drover project update vision --gpu-quota 6 --gpu-limit none"},
       .flags = flags,
       .least_operands = 1,
       .most_operands = 1,
       .run = update},
      {.name = "project list",
       .usage = "[flags]",
       .summary = "List your projects and their GPUs; for an administrator, all",
       .examples = {"drover project list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "project get",
       .usage = "NAME",
       .summary = "Show a project's members, and its quota and use in each pool",
       .examples = {"drover project get vision"},
       .least_operands = 1,
       .most_operands = 1,
       .run = get},
      {.name = "project delete",
       .usage = "NAME",
       .summary = "Delete a project that has no live workloads",
       .examples = {"drover project delete vision"},
       .least_operands = 1,
       .most_operands = 1,
       .run = remove},
      {.name = "project add-member",
       .usage = "NAME USER",
       .summary = "Let a user submit to a project",
       .examples = {"drover project add-member vision ada"},
       .least_operands = 2,
       .most_operands = 2,
       .run = add_member},
      {.name = "project remove-member",
       .usage = "NAME USER",
       .summary = "Take a user out of a project",
       .details = "What they have submitted goes on.",
       .examples = {"drover project remove-member vision ada"},
       .least_operands = 2,
       .most_operands = 2,
       .run = remove_member},
  };
}

}  // namespace drover::cli
