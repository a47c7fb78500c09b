#include "base/text.h"
#include "cli/commands.h"
#include "cli/unit_verbs.h"

namespace drover::cli {
namespace {

using client::Client;

struct Departments {
  static constexpr std::string_view noun = "Department";
  static constexpr auto create = &Client::create_department;
  static constexpr auto update = &Client::update_department;
  static constexpr auto remove = &Client::delete_department;
  static constexpr auto add_member = &Client::add_to_department;
  static constexpr auto remove_member = &Client::remove_from_department;
};
using Verbs = UnitVerbs<Departments>;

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
  return done(print_unit(reply.value,
                         {{"Projects", join(reply->projects, ", ")},
                          {"Administrators", join(reply->administrators, ", ")},
                          {"Viewers", join(reply->viewers, ", ")}},
                         reply->shares));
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
       .run = Verbs::create},
      {.name = "department update",
       .usage = "NAME [flags]",
       .summary = "Change a department's quotas, limits, weight or rank",
       .details = "The value `none` clears one.",
       .examples = {"drover department update ai --weight 3 --gpu-limit none"},
       .flags = unit_flags(),
       .least_operands = 1,
       .most_operands = 1,
       .run = Verbs::update},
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
       .run = Verbs::remove},
      {.name = "department add-member",
       .usage = "NAME USER --role R",
       .summary = "Give a user a role in a department, and so in each of its projects",
       .details =
           "Its administrators also create and delete its projects, and share out its quota.",
       .examples = {"drover department add-member ai ada --role administrator"},
       .flags = {{"--role", "viewer|administrator", "Their role in it"}},
       .least_operands = 2,
       .most_operands = 2,
       .run = Verbs::add_member},
      {.name = "department remove-member",
       .usage = "NAME USER",
       .summary = "Take away a user's role in a department",
       .examples = {"drover department remove-member ai ada"},
       .least_operands = 2,
       .most_operands = 2,
       .run = Verbs::remove_member},
  };
}

}  // namespace drover::cli
