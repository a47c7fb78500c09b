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
  return report_change(invocation, client.create_department(patch),
                       formatted("Department {} is created.", name));
}

Result<int> update(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const Value patch = TRY(unit_changes(invocation));
  auto client = TRY(Client::connect());
  return report_change(invocation, client.update_department(name, patch),
                       formatted("Department {} is changed.", name));
}

Result<int> remove(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(Client::connect());
  return report_change(invocation, client.delete_department(name),
                       formatted("Department {} is deleted.", name));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.departments(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table = unit_table({"DEPARTMENT"});
  for (const DepartmentReport& department : reply->departments) {
    add_unit_rows(table, {department.name}, department, department.shares);
  }
  return done(
      print_page(invocation, std::move(table), page, reply->departments.size(), reply->total));
}

Result<int> get(Invocation& invocation) {
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.department(invocation.operands[0]));
  if (invocation.json()) return done(print_line(reply.json));
  return done(print_unit(reply.value, {{"Projects", join(reply->projects, ", ")}}, reply->shares));
}

}  // namespace

std::vector<Command> department_commands() {
  return {
      {.name = "department create",
       .usage = "NAME [flags]",
       .summary = "Create a department, whose projects share its quota",
       .details = "Without --pool, a quota or a limit holds in each pool. What is not given has "
                  "no bound.",
       .examples = {"drover department create ai --gpu-quota 16"},
       .flags = unit_flags(),
       .least_operands = 1,
       .most_operands = 1,
       .run = create},
      {.name = "department update",
       .usage = "NAME [flags]",
       .summary = "Change a department's quotas, limits, weight or rank",
       .details = "The value `none` clears one.",
       .examples = {"drover department update ai --weight 3 --gpu-limit none"},
       .flags = unit_flags(),
       .least_operands = 1,
       .most_operands = 1,
       .run = update},
      {.name = "department list",
       .usage = "[flags]",
       .summary = "List your projects' departments; for an administrator, all",
       .examples = {"drover department list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "department get",
       .usage = "NAME",
       .summary = "Show a department's projects, and its quota and use in each pool",
       .examples = {"drover department get ai"},
       .least_operands = 1,
       .most_operands = 1,
       .run = get},
      {.name = "department delete",
       .usage = "NAME",
       .summary = "Delete a department that has no projects",
       .examples = {"drover department delete ai"},
       .least_operands = 1,
       .most_operands = 1,
       .run = remove},
  };
}

}  // namespace drover::cli
