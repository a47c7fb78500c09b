// The command that shows a sweep's results.

#include <algorithm>

#include "cli/commands.h"
#include "cli/display.h"
#include "cli/output_download.h"
#include "cli/result_display.h"
#include "client/results.h"

namespace drover::cli {
namespace {

constexpr std::int64_t rows_shown = 20;

Result<> check_flags(Invocation& invocation) {
  for (const char* other : {"--json", "--no-headers", "--result"}) {
    TRY(invocation.not_both("--csv", other));
  }
  TRY(invocation.not_both("--result", "--no-statistics"));
  TRY(invocation.not_both("--minimize", "--maximize"));
  TRY(invocation.not_both("--best", "--limit"));
  for (const char* other : {"--sort", "--descending", "--phase"}) {
    TRY(invocation.not_both("--minimize", other));
    TRY(invocation.not_both("--maximize", other));
  }
  if (invocation.has("--best") && !invocation.has("--minimize") && !invocation.has("--maximize")) {
    return invocation.misuse("--best needs to know what is better",
                             "add --minimize COLUMN or --maximize COLUMN");
  }
  for (const auto& [flag, values] : invocation.flags) {
    if (flag != "--download") TRY(invocation.not_both("--download", flag));
  }
  return {};
}

Result<client::ResultQuery> query_of(Invocation& invocation) {
  client::ResultQuery query{
      .phase = invocation.value("--phase"),
      .sort_by = invocation.value("--sort"),
      .descending = invocation.is_on("--descending") || invocation.has("--maximize"),
      .page = TRY(page_of(invocation)),
      .with_statistics = !invocation.is_on("--no-statistics") && !invocation.is_on("--no-headers"),
      .described = invocation.values("--result")};
  if (invocation.has("--phase")) {
    const auto phase = parse_enum<Phase>(query.phase);
    if (!phase) return invocation.misuse_of("--phase", phase.error());
  }
  for (const char* goal : {"--minimize", "--maximize"}) {
    if (!invocation.has(goal)) continue;
    query.phase = name_of(Phase::Completed);
    query.sort_by = invocation.value(goal);
  }
  if (const auto best = TRY(invocation.number("--best", 1))) query.page.limit = best;
  return query;
}

Result<int> results(Invocation& invocation) {
  TRY(check_flags(invocation));
  client::ResultQuery query = TRY(query_of(invocation));
  const std::string& workload = invocation.operands[0];
  auto client = TRY(client::Client::connect());
  if (invocation.has("--download")) {
    return done(download_outputs(client, workload, invocation.value("--download")));
  }
  if (invocation.json() || invocation.is_on("--csv")) {
    const auto format = invocation.json() ? client::ResultFormat::json : client::ResultFormat::csv;
    return done(client::export_results(client, workload, query, format, print));
  }

  query.page.limit = std::min(query.page.limit.value_or(rows_shown), client::largest_page);
  const bool is_best = invocation.has("--best");
  if (is_best && query.described.empty()) query.with_statistics = false;
  const auto reply = TRY(client::get_results(client, workload, query));
  if (query.page.limit != 0) {
    const std::size_t shown = reply->runs.size();
    TRY(print_page(invocation, result_table(reply.value, query.sort_by), query.page, shown,
                   is_best ? 0 : reply->total));
  }
  const bool is_one_run = reply->statistics.empty() && !reply->results.empty();
  if (!query.with_statistics || is_one_run) return 0;
  if (query.page.limit != 0) TRY(print("\n"));
  return done(print_statistics(reply.value));
}

}  // namespace

std::vector<Command> result_commands() {
  return {
      {.name = "results",
       .usage = "W [flags]",
       .summary = "Show a sweep's values and results, their statistics, and which values matter",
       .details = "It works while the sweep runs. The table shows 20 runs; --csv and --json give "
                  "all. Statistics are of all completed runs, whichever rows are shown.",
       .examples = {"drover results 12", "drover results 12 --csv > results.csv",
                    "drover results 12 --best 5 --minimize drag",
                    "drover results 12 --phase Failed"},
       .flags = with_page_flags(
           {{"--csv", "", "Print every row as CSV"},
            {"--phase", "PHASE", "Only the runs in this phase", 0, names_of<Phase>},
            {"--sort", "COLUMN", "Sort by a parameter, a result or another column of the CSV"},
            {"--descending", "", "Put the highest first"},
            {"--minimize", "COLUMN", "Only the completed runs, with the lowest first"},
            {"--maximize", "COLUMN", "Only the completed runs, with the highest first"},
            {"--best", "N", "Only the first N of those"},
            {"--result", "NAME", "Give statistics only for this result; may be repeated"},
            {"--no-statistics", "", "Give only the table"},
            {"--download", "DIR", "Save every run's files in this directory instead"}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = results}};
}

}  // namespace drover::cli
