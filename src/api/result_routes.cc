// The routes that give a sweep's results. Both stream, since it may have a million runs.
// Results are part of its output, and values are variables, so both are for its owner.

#include <utility>

#include "api/csv_reply.h"
#include "api/result_sheet.h"
#include "api/route.h"

namespace drover::api {
namespace {

constexpr std::int64_t default_page = 1000;
constexpr std::size_t bytes_at_once = 64U << 10U;

using RowText = std::function<std::string(const store::RunOutcome&)>;

Result<> write_rows(Call& call, ResultSheet& sheet, const RowText& text_of) {
  std::string text;
  TRY(sheet.visit_rows([&](const store::RunOutcome& outcome) -> Result<> {
    text += text_of(outcome);
    if (text.size() < bytes_at_once) return {};
    return call.exchange.write(std::exchange(text, {}));
  }));
  if (text.empty()) return {};
  return call.exchange.write(text);
}

Result<> results(Call& call) {
  ResultSheet::Wanted wanted{.default_limit = default_page};
  wanted.all_names = TRY(call.parameter<bool>("allNames")).value_or(true);
  wanted.statistics = TRY(call.parameter<bool>("statistics")).value_or(true);
  if (call.subject.position) wanted.statistics = false;
  wanted.convergence = TRY(call.flag("convergence"));
  for (const auto& [key, value] : call.query) {
    if (key == "result") wanted.results.push_back(value);
  }
  ResultSheet sheet = TRY(ResultSheet::open(call, wanted));
  std::string head = to_json(sheet.summary());
  head.pop_back();  // Its closing brace.
  TRY(call.begin("application/json"));
  TRY(call.exchange.write(head + ",\"runs\":["));
  const char* separator = "";
  TRY(write_rows(call, sheet, [&](const store::RunOutcome& outcome) {
    return std::exchange(separator, ",") + to_json(sheet.row_of(outcome));
  }));
  TRY(call.exchange.write("]}\n"));
  return call.exchange.finish();
}

Result<> results_as_csv(Call& call) {
  ResultSheet sheet = TRY(ResultSheet::open(call, ResultSheet::Wanted{}));
  TRY(begin_csv(call, formatted("results-{}.csv", call.subject.reference()), sheet.csv_header()));
  TRY(write_rows(call, sheet, [&](const store::RunOutcome& outcome) {
    return sheet.csv_row(outcome) + "\r\n";
  }));
  return call.exchange.finish();
}

}  // namespace

std::vector<Route> result_routes() {
  const std::vector<Parameter> row_query{
      {"phase", "string", "Only the runs in this phase"},
      {"sample", "integer", "Only this many of them, spread as if at random"},
      {"sortBy", "string", "A column of the CSV; by default the run's index"},
      {"sortOrder", "string", "asc or desc"}};
  return {Route("GET", "/api/v1/workloads/{id}/results", Permission::owner, results, "getResults",
                "List a sweep's values and results, with their statistics")
              .takes(row_query)
              .takes({{"statistics", "boolean", "false leaves them out"},
                      {"result", "string", "Only this result's statistics; may be repeated"},
                      {"convergence", "boolean", "Adds each mean as it grew, run by run"},
                      {"allNames", "boolean",
                       "false spares reading all runs for their results' names"}})
              .paged()
              .gives(json_of<SweepResults>),
          Route("GET", "/api/v1/workloads/{id}/results.csv", Permission::owner, results_as_csv,
                "exportResults", "List a sweep's values and results as CSV")
              .takes(row_query)
              .paged()
              .gives({"text/csv"})};
}

}  // namespace drover::api
