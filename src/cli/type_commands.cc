#include "cli/commands.h"
#include "cli/display.h"
#include "cli/unit_flags.h"

namespace drover::cli {
namespace {

Result<> print_types(const std::vector<TypeDefaults>& types) {
  Table table({"TYPE", "CATEGORY", "PRIORITY", "PREEMPTIBLE"});
  for (const TypeDefaults& each : types) {
    table.add({name_of(each.type), name_of(each.category), name_of(each.priority),
               each.preemptible ? "yes" : "no"});
  }
  return table.print();
}

Result<int> list(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.workload_types());
  return done(invocation.json() ? print_line(reply.json) : print_types(reply->workload_types));
}

Result<int> update(Invocation& invocation) {
  Value patch = Value::map();
  if (invocation.has("--category")) {
    patch.add("category", TRY(value_or_none<Category>(invocation, "--category")));
  }
  if (invocation.has("--priority")) {
    patch.add("priority", TRY(value_or_none<Priority>(invocation, "--priority")));
  }
  if (invocation.has("--preemptible")) {
    patch.add("preemptible", Value::boolean(invocation.is_on("--preemptible")));
  }
  if (patch.items.empty()) {
    return invocation.misuse("there is nothing to change",
                             "give --category, --priority or --preemptible");
  }
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.update_workload_type(invocation.operands[0], patch));
  return done(invocation.json() ? print_line(reply.json) : print_types({reply.value}));
}

}  // namespace

std::vector<Command> type_commands() {
  return {
      {.name = "type list",
       .summary = "Show each workload type's category, priority and preemptibility",
       .examples = {"drover type list"},
       .run = list},
      {.name = "type update",
       .usage = "TYPE [flags]",
       .summary = "Change a type's defaults, for later submissions",
       .details = "The value `none` brings back the category or priority that Drover came with.",
       .examples = {"drover type update batch --priority low --preemptible"},
       .flags = {{"--category", "NAME", "Build, Train or Deploy", 0, names_of<Category>},
                 {"--priority", "LEVEL",
                  "very-low, low, medium-low, medium, medium-high, high or very-high", 0,
                  names_of<Priority>},
                 {"--preemptible", "", "May be preempted; --preemptible=false for never"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = update},
  };
}

}  // namespace drover::cli
