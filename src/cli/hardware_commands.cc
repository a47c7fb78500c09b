#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/draft.h"
#include "client/hardware.h"
#include "formats/hardware.h"

namespace drover::cli {
namespace {

Result<int> list_sets(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::list_hardware(client, page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "KIND", "PROVIDER", "FIGURES", "DATE", "IMPORTED", "SOURCE"});
  table.wrap_last_column();
  for (const HardwareSetSummary& set : reply->hardware) {
    table.add({set.name, name_of(set.kind), set.provider, std::to_string(set.figures),
               set.date.empty() ? "undated" : set.date,
               set.imported_at ? local_time(set.imported_at) : "shipped", set.source});
  }
  return done(print_page(invocation, std::move(table), page, reply->hardware.size(), reply->total));
}

Result<int> import_set(Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  const std::string file = name_of_file(path);
  const std::string table = TRY(
      read_file_within(path, formats::largest_hardware_file, "keep only the rows that you need"));
  HardwareSetSummary about{.name = invocation.value("--name"),
                           .provider = invocation.value("--provider"),
                           .currency = invocation.value("--currency"),
                           .source = invocation.value("--source"),
                           .date = invocation.value("--date")};
  if (about.source.empty()) about.source = printable(file.substr(file.rfind('/') + 1));
  auto client = TRY(client::Client::connect());
  auto reply = client::import_hardware(client, table, about);
  if (!reply) {
    Error& error = reply.error();
    if (error.code == ErrorCode::Invalid && (error.line > 0 || error.field.empty()))
      error.file = file;
    return fail(std::move(error));
  }
  if (invocation.json()) return done(print_line(reply->json));
  const HardwareSetSummary& set = reply->value;
  for (const std::string& text : set.notes) note(formatted("{}: {}", file, text));
  if (set.date.empty()) note("Advice will call these figures undated; --date says when they held.");
  return done(
      print_line(formatted("{} is imported, with {}.", set.name, count_of(set.figures, "figure"))));
}

Result<int> remove_set(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(client::Client::connect());
  const std::string reply = TRY(client::remove_hardware(client, name));
  return done(
      print_line(invocation.json() ? reply : formatted("The import of {} is removed.", name)));
}

}  // namespace

std::vector<Command> hardware_commands() {
  return {
      {.name = "hardware list",
       .usage = "[flags]",
       .summary = "List the sets of figures that advice rests on",
       .details = "Where two sets give the same figure, the one listed first counts.",
       .examples = {"drover hardware list"},
       .flags = with_page_flags({}),
       .run = list_sets},
      {.name = "hardware import",
       .usage = "FILE [flags]",
       .summary = "Import prices, grids, benchmarks, power or maturity; administrators only",
       .details =
           "FILE is CSV, and its header tells its format. SkyPilot's prices: InstanceType, "
           "AcceleratorName, AcceleratorCount, Price, Region. Google Cloud's: instance, gpus, "
           "region, hour. Grids: Google's own table, or region, carbon_intensity. Benchmarks: "
           "accelerator, accelerators, benchmark, minutes. Power: name, tdp_watts. Maturity: "
           "architecture, and any of uptime_percent, failure_percent, wait_seconds, hours_run. "
           "It replaces the set of the same name; with one bad row, nothing changes.",
       .examples =
           {"drover hardware import vms.csv --provider aws --source SkyPilot --date 2026-07"},
       .flags = {{"--source", "TEXT", "Who published the figures; by default the file's name"},
                 {"--date", "DATE", "When they held: 2026-07-15, 2026-07 or 2026"},
                 {"--provider", "NAME", "Whose they are; SkyPilot's files need it"},
                 {"--currency", "NAME", "Of prices; by default USD"},
                 {"--name", "NAME", "Of the set; by default from its provider and format"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = import_set},
      {.name = "hardware remove",
       .usage = "NAME",
       .summary = "Remove a set that was imported; administrators only",
       .details = "A shipped set that it replaced is in force again.",
       .examples = {"drover hardware remove aws-prices"},
       .least_operands = 1,
       .most_operands = 1,
       .run = remove_set},
  };
}

}  // namespace drover::cli
