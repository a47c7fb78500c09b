#include "base/text.h"
#include "base/yaml.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/display.h"
#include "client/catalogue.h"

namespace drover::cli {
namespace {

/// An empty one, as from an unset variable, must not mean the caller's own.
Result<std::string> owning_project(Invocation& invocation) {
  std::string project = invocation.value("--project");
  if (!project.empty() || !invocation.has("--project")) return project;
  return invocation.misuse("--project is empty", "name a project, or leave it out for your own");
}

std::string owner_text(const Template& saved) {
  return saved.project ? "project " + *saved.project : saved.user.value_or("");
}

Result<int> save_template(Invocation& invocation) {
  const std::string& name = invocation.operands[1];
  TRY(check_catalogue_name("name", name));
  const std::string project = TRY(owning_project(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::save_template(
      client, project, name, {invocation.operands[0], invocation.value("--description")}));
  show_warnings(reply->warnings);
  return done(print_line(
      invocation.json()
          ? reply.json
          : formatted("Template {0} is saved. Use it with: drover submit --template {0}", name)));
}

Result<int> list_templates(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::list_templates(client, invocation.value("--project"), page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "OWNER", "TYPE", "RUNS", "UPDATED", "DESCRIPTION"});
  for (const Template& saved : reply->templates) {
    const WorkloadSpec& spec = saved.spec;
    std::string runs = spec.software.empty() ? spec.image : spec.software;
    if (runs.empty()) runs = spec.command.empty() ? spec.name : command_text(spec);
    table.add({saved.name, owner_text(saved), name_of(spec.type), std::move(runs),
               local_time(saved.updated_at), saved.description});
  }
  return done(
      print_page(invocation, std::move(table), page, reply->templates.size(), reply->total));
}

Result<int> get_template(Invocation& invocation) {
  const std::string project = TRY(owning_project(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::get_template(client, project, invocation.operands[0]));
  if (invocation.json()) return done(print_line(reply.json));
  return done(
      print(formatted("# Template {} of {}\n{}", reply->name, printable(owner_text(reply.value)),
                      write_yaml(to_value(reply->spec)))));
}

Result<int> delete_template(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const std::string project = TRY(owning_project(invocation));
  auto client = TRY(client::Client::connect());
  const std::string reply = TRY(client::delete_template(client, project, name));
  return done(print_line(invocation.json() ? reply : formatted("Template {} is deleted.", name)));
}

}  // namespace

std::vector<Command> template_commands() {
  const Flag of_project{"--project", "NAME", "A project's, not your own; administrators only", 'p'};
  return {
      {.name = "template save",
       .usage = "W NAME [flags]",
       .summary = "Keep a workload's spec, for `submit --template`",
       .details = "It replaces a template of the same name. Inputs, dependencies, and the "
                  "directory and environment that it was submitted from are left out.",
       .examples = {"drover template save 12 finetune",
                    "drover template save jupyterlab notebook -p vision"},
       .flags = {of_project, {"--description", "TEXT", "A line for `template list`"}},
       .least_operands = 2,
       .most_operands = 2,
       .run = save_template},
      {.name = "template list",
       .usage = "[flags]",
       .summary = "List your templates and your projects'",
       .examples = {"drover template list"},
       .flags = with_page_flags({{"--project", "NAME", "Only this project's", 'p'}}),
       .run = list_templates},
      {.name = "template get",
       .usage = "NAME [flags]",
       .summary = "Print a template's spec, as `submit -f` takes it",
       .examples = {"drover template get finetune"},
       .flags = {{"--project", "NAME", "This project's, even if you have one of that name", 'p'}},
       .least_operands = 1,
       .most_operands = 1,
       .run = get_template},
      {.name = "template delete",
       .usage = "NAME [flags]",
       .summary = "Delete a template; no workload changes",
       .examples = {"drover template delete finetune"},
       .flags = {of_project},
       .least_operands = 1,
       .most_operands = 1,
       .run = delete_template},
  };
}

}  // namespace drover::cli
