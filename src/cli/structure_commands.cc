#include "cli/commands.h"
#include "cli/display.h"
#include "model/structure_report.h"

namespace drover::cli {
namespace {

void add_rows(const Element& element, std::size_t depth, Table& table) {
  const bool holds_any = element.allocated != Resources{};
  table.add({std::string(2 * depth, ' ') + element.id,
             element.phase ? phase_cell(*element.phase) : Cell(""),
             formatted("{}/{}", element.running_pods, element.requested_pods),
             resources_text(element.requested), holds_any ? resources_text(element.allocated) : "",
             element.node.value_or("")});
  for (const Element& child : element.children) add_rows(child, depth + 1, table);
}

Result<> print_apart(const Table& table) {
  if (table.empty()) return {};
  TRY(print("\n"));
  return table.print();
}

Result<int> structure(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.structure(invocation.operands[0]));
  show_warnings(reply->warnings);
  if (invocation.json()) return done(print_line(reply.json));
  Table tree({"ELEMENT", "PHASE", "PODS", "REQUESTED", "ALLOCATED", "NODE"});
  add_rows(reply->workload, 0, tree);
  TRY(tree.print());
  Table endpoints({"ENDPOINT", "URL"});
  for (const auto& [name, url] : reply->endpoints) endpoints.add({name, url});
  TRY(print_apart(endpoints));
  Table objects({"KUBERNETES OBJECT", "OWNER"});
  for (const EngineObject& object : reply->objects) {
    objects.add({object.id, object.owner.value_or("")});
  }
  return done(print_apart(objects));
}

Result<int> yaml(Invocation& invocation) {
  if (invocation.json()) {
    return invocation.misuse_of("--json", {.message = "this command prints YAML",
                                           .hint = "`drover get W --json` gives the same facts"});
  }
  auto client = TRY(client::Client::connect());
  const std::vector<std::string>& operands = invocation.operands;
  return done(print(TRY(client.yaml(operands[0], operands.size() > 1 ? operands[1] : "",
                                    invocation.is_on("--objects")))));
}

}  // namespace

std::vector<Command> structure_commands() {
  return {
      {.name = "structure",
       .usage = "W",
       .summary = "Show a workload's roles and pods as a tree, and its endpoints",
       .examples = {"drover structure 12"},
       .least_operands = 1,
       .most_operands = 1,
       .run = structure},
      {.name = "yaml",
       .usage = "W [ELEMENT] [flags]",
       .summary = "Print the live resource of a workload, or of one of its parts",
       .details = "A workload's own can be submitted again. `drover structure` lists the elements.",
       .examples = {"drover yaml 12 > train.yaml", "drover yaml 12 role/worker"},
       .flags = {{"--objects", "", "Print all its objects on Kubernetes"}},
       .least_operands = 1,
       .most_operands = 2,
       .run = yaml},
  };
}

}  // namespace drover::cli
