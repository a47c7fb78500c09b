#include "cli/commands.h"
#include "cli/display.h"
#include "model/host_list.h"

namespace drover::cli {
namespace {

Result<int> steps(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  const auto attempt = TRY(invocation.number("--attempt", 1));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.steps(invocation.operands[0], page, attempt));
  if (invocation.json()) return done(print_line(reply.json));
  Table table(
      {"STEP", "NAME", "PHASE", "EXIT", "TASKS", "CPUS", "GPUS", "HOSTS", "STARTED", "TIME"});
  for (const StepReport& step : reply->steps) {
    const bool has_length = step.finished_at || step.phase == Phase::Running;
    table.add({std::to_string(step.id), step.name, phase_cell(step.phase),
               number_text(step.exit_code), std::to_string(step.tasks), std::to_string(step.cpus),
               std::to_string(step.gpus), compress_host_list(step.hosts),
               local_time(step.started_at), has_length ? running_time(step) : ""});
  }
  return done(print_page(invocation, std::move(table), page, reply->steps.size(), reply->total));
}

}  // namespace

std::vector<Command> step_commands() {
  return {
      {.name = "steps",
       .usage = "W [flags]",
       .summary = "List the steps that srun has started in a job",
       .examples = {"drover steps 12"},
       .flags = with_page_flags({{"--attempt", "N", "Those of this attempt, not the latest"}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = steps},
  };
}

}  // namespace drover::cli
