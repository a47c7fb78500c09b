#include "base/text.h"
#include "cli/commands.h"
#include "cli/unit_verbs.h"
#include "model/idle_gpus.h"

namespace drover::cli {
namespace {

using client::Client;

struct Projects {
  static constexpr std::string_view noun = "Project";
  static constexpr auto create = &Client::create_project;
  static constexpr auto update = &Client::update_project;
  static constexpr auto remove = &Client::delete_project;
  static constexpr auto add_member = &Client::add_member;
  static constexpr auto remove_member = &Client::remove_member;
};
using Verbs = UnitVerbs<Projects>;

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
  std::string members = join(reply->members, ", ");
  if (reply->name == default_name) {
    members = members.empty() ? "everybody" : members + "; everybody may submit";
  }
  if (members.empty()) members = "none, so only administrators may use it";
  std::string account = printable(reply->slurm_account.value_or(""));
  if (reply->discovered) {
    account =
        (account.empty() ? reply->name : account) + " (discovered; its users are the members)";
  }
  const bool is_usual = reply->pod_security == PodSecurity::baseline && !reply->namespace_;
  return done(print_unit(reply.value,
                         {{"Department", reply->department.value_or("")},
                          {"Slurm account", account},
                          {"Namespace", reply->namespace_.value_or("")},
                          {"Pod security", is_usual ? "" : name_of(reply->pod_security)},
                          {"Idle GPUs", reply->idle_gpus ? describe(*reply->idle_gpus) : ""},
                          {"Policy", reply->policy ? describe(*reply->policy) : ""},
                          {"Members", members},
                          {"Administrators", join(reply->administrators, ", ")},
                          {"Viewers", join(reply->viewers, ", ")}},
                         reply->shares));
}

const std::vector<std::string>& idle_types() {
  static const std::vector<std::string> names{"batch", "training", "workspace"};
  return names;
}

}  // namespace

std::vector<Command> project_commands() {
  const std::vector<Flag> flags = unit_flags(
      {{"--department", "NAME", "The department it is in"},
       {"--slurm-account", "NAME",
        "The Slurm account that its jobs run under; by default, its name"},
       {"--namespace", "NAME",
        "An existing Kubernetes namespace for its pods; by default Drover makes one"},
       {"--pod-security", "LEVEL",
        "What its pods on Kubernetes may do: restricted, baseline (the default) or "
        "privileged",
        0, names_of<PodSecurity>},
       {"--idle-gpus-after", "DURATION",
        "End a run whose GPUs have all done nothing for this long"},
       {"--idle-gpus-action", "ACTION",
        "stop it (the default), or preempt it once other work waits for them", 0,
        names_of<IdleAction>},
       {"--idle-gpus-warn-before", "DURATION",
        "Warn this long before; by default 5m, or half the time if that is less"},
       {"--idle-gpus-types", "LIST",
        "Only these of batch, training and workspace; by default all three", 0, idle_types},
       {"--policy", "OBJECTIVE",
        "Place its work in the cheapest, fastest, best-value or greenest pool; or `ordered`, as "
        "--policy-pools lists them",
        0, names_of<Objective>},
       {"--policy-pools", "LIST", "Only these pools; without an objective, in this order"},
       {"--policy-benchmark", "NAME", "The benchmark or profile that judges performance"},
       {"--policy-architectures", "LIST", "Only pools of these architectures"},
       {"--policy-providers", "LIST", "Only pools of these providers"},
       {"--policy-regions", "LIST", "Only pools in these regions"},
       {"--policy-tiers", "LIST", "Only these of on-demand, spot and reserved", 0, names_of<Tier>},
       {"--policy-max-price", "CREDITS", "The most that an hour of one run may cost"},
       {"--policy-max-carbon-intensity", "GRAMS", "The most CO2 for a kWh of a pool's grid"},
       {"--policy-min-performance", "SCORE", "The least score for performance, to 100"},
       {"--policy-min-maturity", "SCORE", "The same for maturity"},
       {"--policy-patience", "DURATION",
        "How long work waits in a cluster's queue before another pool is tried (default 10m)"}});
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
       .run = Verbs::create},
      {.name = "project update",
       .usage = "NAME [flags]",
       .summary = "Change a project's quotas, limits, rules, department or place on a cluster",
       .details = "The value `none` clears one.",
       .examples = {"drover project update vision --gpu-quota 6 --gpu-limit none",
                    "drover project update vision --idle-gpus-after 1h --idle-gpus-action preempt",
                    "drover project update vision --policy greenest --policy-max-price 120"},
       .flags = flags,
       .least_operands = 1,
       .most_operands = 1,
       .run = Verbs::update},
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
       .run = Verbs::remove},
      {.name = "project add-member",
       .usage = "NAME USER [--role R]",
       .summary = "Give a user a role in a project",
       .details = "A viewer looks, a member also submits, and an administrator also keeps its "
                  "members, their budgets and its secrets.",
       .examples = {"drover project add-member vision ada",
                    "drover project add-member vision bo --role viewer"},
       .flags = {{"--role", "R", "viewer, member or administrator; by default, at least member", 0,
                  names_of<ProjectRole>}},
       .least_operands = 2,
       .most_operands = 2,
       .run = Verbs::add_member},
      {.name = "project remove-member",
       .usage = "NAME USER",
       .summary = "Take a user out of a project",
       .details = "What they have submitted goes on.",
       .examples = {"drover project remove-member vision ada"},
       .least_operands = 2,
       .most_operands = 2,
       .run = Verbs::remove_member},
  };
}

}  // namespace drover::cli
