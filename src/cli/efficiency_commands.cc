#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "client/efficiency.h"

namespace drover::cli {
namespace {

Table use_table(const std::vector<ResourceUse>& uses) {
  constexpr std::array names{"CPUs", "Memory", "GPUs", "GPU memory", "Time"};
  const bool has_gaps =
      std::ranges::any_of(uses, [](const ResourceUse& use) { return !use.unavailable.empty(); });
  std::vector<std::string> headers{"RESOURCE", "ASKED", "MEAN", "PEAK", "USED"};
  if (has_gaps) headers.emplace_back("NOTE");
  Table table(std::move(headers));
  for (const ResourceUse& use : uses) {
    const auto text = [&](std::optional<double> amount) {
      return amount ? format_use(use.resource, *amount) : "";
    };
    std::string name = names.at(static_cast<std::size_t>(use.resource));
    if (!use.role.empty()) name += formatted(" ({})", use.role);
    std::vector<Cell> row{name, text(use.asked), text(use.mean), text(use.peak),
                          use.percent ? formatted("{:.0f}%", *use.percent) : ""};
    if (has_gaps)
      row.emplace_back(use.unavailable.empty() ? "" : "Not available. " + use.unavailable);
    table.add(std::move(row));
  }
  if (has_gaps) table.wrap_last_column();
  return table;
}

std::string energy_text(const Energy& energy) {
  return energy.joules ? format_energy(*energy.joules) : "Not available. " + energy.unavailable;
}

std::string network_text(const EfficiencyReport& report) {
  if (!report.received_bytes || !report.sent_bytes) return "";
  return formatted("{} received, {} sent{}", format_use(Usable::memory, *report.received_bytes),
                   format_use(Usable::memory, *report.sent_bytes),
                   report.only_tcp ? ", on the TCP connections that were seen" : "");
}

Result<> print_advice(const EfficiencyReport& report) {
  Table table({"FIELD", "ADVICE", "WHY"});
  table.wrap_last_column();
  for (const Advice& advice : report.advice) table.add({advice.field, advice.value, advice.reason});
  TRY(print("\n"));
  TRY(table.print());
  if (report.flags.empty()) return {};
  return print_line(
      formatted("\nTo run it so: drover copy {} {}", report.id, printable(report.flags)));
}

Result<int> efficiency(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::get_efficiency(client, invocation.operands[0]));
  if (invocation.json()) return done(print_line(reply.json));
  const EfficiencyReport& report = reply.value;
  if (report.attempts > 0) {
    TRY(use_table(report.resources).print());
    TRY(print("\n"));
    TRY(print_facts({{"Attempts", std::to_string(report.attempts)},
                     {"CPU time", report.cpu_seconds ? rough_seconds(*report.cpu_seconds) : ""},
                     {"Network", network_text(report)},
                     {"GPU energy", energy_text(report.gpu_energy)},
                     {"CPU energy", energy_text(report.cpu_energy)}}));
    if (!report.advice.empty()) TRY(print_advice(report));
    if (!report.notes.empty()) TRY(print("\n"));
  }
  for (const std::string& note : report.notes) TRY(print_line(printable(note)));
  return 0;
}

}  // namespace

std::vector<Command> efficiency_commands() {
  return {
      {.name = "efficiency",
       .usage = "W",
       .summary = "Compare what a workload asked for with what it used, and advise a request",
       .details = "It is about the attempts that have ended. The table's figures are for one pod.",
       .examples = {"drover efficiency 12", "drover efficiency 12_3"},
       .least_operands = 1,
       .most_operands = 1,
       .run = efficiency}};
}

}  // namespace drover::cli
