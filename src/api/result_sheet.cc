#include "api/result_sheet.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "sweep/interval.h"
#include "sweep/statistics.h"

namespace drover::api {
namespace {

using store::RunOutcome;
using Kind = sweep::ResultColumn::Kind;

/// Runs choose their results' names, and each could choose new ones.
constexpr std::size_t most_result_columns = 500;

/// Results are described a few at a time, so that no more numbers than this are held.
constexpr std::size_t numbers_at_once = 4'000'000;

Result<bool> is_descending(const Call& call) {
  const std::string order = call.text("sortOrder");
  if (order.empty() || order == "asc" || order == "desc") return order == "desc";
  return fail(ErrorCode::Invalid, "sortOrder cannot be " + quote(order), "use asc or desc");
}

std::optional<double> run_seconds_of(const RunOutcome& outcome) {
  const bool has_run = outcome.exit_code || outcome.run_time > Duration::zero();
  if (!has_ended(outcome.phase) || !has_run) return std::nullopt;
  return std::chrono::duration<double>(outcome.run_time).count();
}

/// `place` is the run's among the completed ones, if it has one.
void add_results(const RunOutcome& outcome, std::int64_t index, std::optional<std::size_t> place,
                 std::map<std::string, sweep::ResultSeries>& batch) {
  for (const RunResult& result : outcome.results) {
    const auto found = batch.find(result.name);
    if (found == batch.end()) continue;
    if (index == 0) found->second.nominal = sweep::result_number(result.value);
    if (place) found->second.set(*place, result.value);
  }
}

}  // namespace

ResultSheet::ResultSheet(Call& call, SweepSpec sweep, Array array)
    : outcomes_(call), sweep_(std::move(sweep)), array_(std::move(array)) {
  summary_.id = call.subject.workload.id;
  summary_.method = method_of(sweep_);
  summary_.seed = sweep_.seed;
  summary_.sampling = sweep::sampling_of(summary_.method);
  summary_.parameters = sweep::parameter_names(sweep_);
  const Workload& workload = call.subject.workload;
  if (sweep_.stop_when && workload.sweep_state) {
    auto text =
        sweep::unreported_warning(sweep_.stop_when->result, workload.sweep_state->watched.count,
                                  workload.runs.completed, workload.runs.total);
    if (text) summary_.notes.push_back(std::move(*text));
  }
  if (const auto& state = workload.sweep_state; state && state->warnings > 0) {
    summary_.notes.push_back(
        formatted("Runs have had warnings about their results or files: see `drover events {}`.",
                  summary_.id));
  }
}

Result<ResultSheet> ResultSheet::open(Call& call, const Wanted& wanted) {
  const Workload& workload = call.subject.workload;
  WorkloadSpec spec = TRY(call.services.store.read([&](store::Database& database) {
    return store::load_spec(database, workload.id, workload.revision);
  }));
  if (!spec.sweep || !workload.array) {
    return fail(ErrorCode::Invalid, formatted("workload {} is not a sweep", workload.id),
                "only a spec with `sweep` has results; `drover logs` shows any workload's output");
  }
  const auto phase = TRY(call.parameter<Phase>("phase"));
  const bool descending = TRY(is_descending(call));
  const store::Window window{TRY(call.count("limit")).value_or(wanted.default_limit),
                             TRY(call.count("offset")).value_or(0)};
  const auto sample = TRY(call.count("sample"));
  const std::string sort_by = call.text("sortBy");

  ResultSheet sheet(call, std::move(*spec.sweep), *workload.array);
  if (!wanted.all_names && !wanted.statistics && !phase && !sample && sort_by.empty() &&
      !call.subject.position) {
    sheet.summary_.counts = workload.runs;
    sheet.summary_.total = workload.run_count();
    TRY(sheet.glance(window, descending));
    return sheet;
  }
  const auto runs = static_cast<std::size_t>(workload.run_count());
  if (wanted.statistics && wanted.results.size() * runs <= numbers_at_once) {
    for (const std::string& name : wanted.results) sheet.surveyed_.try_emplace(name, name, 0);
  }
  TRY(sheet.survey(phase));
  if (!sort_by.empty()) {
    const sweep::ResultColumn column = TRY(sweep::find_column(sheet.columns_, sort_by));
    TRY(sheet.sort(phase, column, descending));
  } else if (descending) {
    std::ranges::reverse(sheet.rows_);
  }
  if (sample) sweep::keep_sample(sheet.rows_, static_cast<std::size_t>(*sample));
  auto page = page_of(std::move(sheet.rows_), window);
  sheet.rows_ = std::move(page.items);
  sheet.summary_.total = page.total;
  if (wanted.statistics) TRY(sheet.add_statistics(wanted));
  return sheet;
}

Result<> ResultSheet::glance(store::Window window, bool descending) {
  const std::int64_t total = summary_.total;
  for (std::int64_t row = window.offset; row < total && std::ssize(rows_) < window.limit; ++row) {
    rows_.push_back(descending ? total - 1 - row : row);
  }
  return visit_rows([&](const RunOutcome& outcome) -> Result<> {
    add_names(outcome);
    return {};
  });
}

void ResultSheet::add_names(const RunOutcome& outcome) {
  for (const RunResult& result : outcome.results) {
    if (named_.contains(result.name)) continue;
    if (named_.size() == most_result_columns) {
      has_other_results_ = true;
      return;
    }
    named_.insert(result.name);
    summary_.results.push_back(result.name);
  }
}

void ResultSheet::count(const RunOutcome& outcome) {
  RunCounts& counts = summary_.counts;
  ++counts.total;
  switch (outcome.phase) {
    case Phase::Completed: ++counts.completed; break;
    case Phase::Failed: ++counts.failed; break;
    case Phase::Stopped: ++counts.stopped; break;
    default: ++(has_pod(outcome.phase) ? counts.running : counts.pending);
  }
  if (outcome.phase == Phase::Stopped && outcome.reason == Reason::NotNeeded) ++not_needed_;
}

Result<> ResultSheet::survey(std::optional<Phase> phase) {
  TRY(outcomes_.visit_all([&](const RunOutcome& outcome) -> Result<> {
    count(outcome);
    if (!phase || outcome.phase == *phase) rows_.push_back(outcome.position);
    add_names(outcome);
    if (outcome.phase != Phase::Completed) return {};
    const std::int64_t index = array_.index_at(outcome.position);
    std::optional<std::size_t> place;
    if (index > 0) {
      place = completed_.size();
      completed_.push_back(index);
      for (auto& [name, series] : surveyed_) series.add_run();
    }
    add_results(outcome, index, place, surveyed_);
    return {};
  }));
  columns_ = sweep::columns_of(summary_.parameters, summary_.results);
  if (has_other_results_) {
    summary_.notes.push_back(formatted(
        "Only the first {} names of results have columns and statistics.", most_result_columns));
  }
  return {};
}

Result<> ResultSheet::sort(std::optional<Phase> phase, const sweep::ResultColumn& column,
                           bool descending) {
  sweep::RowOrder order;
  TRY(outcomes_.visit_all([&](const RunOutcome& outcome) -> Result<> {
    if (phase && outcome.phase != *phase) return {};
    std::vector<std::string> values;
    if (column.kind == Kind::parameter) {
      values = sweep::values_of(sweep_, array_.index_at(outcome.position));
    }
    return order.add(outcome.position, cell_of(outcome, values, column));
  }));
  rows_ = std::move(order).sorted(descending);
  return {};
}

Result<> ResultSheet::add_statistics(const Wanted& wanted) {
  const std::vector<std::string>& names = wanted.results;
  for (const std::string& name : names) {
    if (named_.contains(name)) continue;
    return fail(ErrorCode::Invalid, "no run has reported a result " + quote(name),
                named_.empty() ? "wait until a run has ended" : suggest(name, summary_.results));
  }
  std::vector<std::string> chosen = summary_.results;
  std::erase_if(chosen, [&](const std::string& name) {
    return !names.empty() && std::ranges::count(names, name) == 0;
  });
  if (chosen.empty()) return {};

  const sweep::Analysis analysis(sweep_, std::move(completed_));
  const std::vector<std::int64_t>& runs = analysis.runs();
  const std::size_t at_once = numbers_at_once / std::max<std::size_t>(runs.size(), 1);
  for (std::size_t first = 0; first < chosen.size(); first += at_once) {
    const std::size_t end = std::min(chosen.size(), first + at_once);
    auto batch = std::exchange(surveyed_, {});
    if (batch.empty()) {
      for (std::size_t i = first; i < end; ++i)
        batch.try_emplace(chosen[i], chosen[i], runs.size());
      TRY(outcomes_.visit_all([&](const RunOutcome& outcome) -> Result<> {
        if (outcome.phase != Phase::Completed) return {};
        const std::int64_t index = array_.index_at(outcome.position);
        const auto run = std::ranges::lower_bound(runs, index);
        std::optional<std::size_t> place;
        if (run != runs.end() && *run == index)
          place = static_cast<std::size_t>(run - runs.begin());
        add_results(outcome, index, place, batch);
        return {};
      }));
    }
    for (std::size_t i = first; i < end; ++i) {
      const sweep::ResultSeries& series = batch.at(chosen[i]);
      ResultStatistics& statistics = summary_.statistics.emplace_back(analysis.describe(series));
      if (wanted.convergence) statistics.convergence = analysis.convergence_of(series);
    }
  }
  for (std::string& note : sweep::caveats_of(summary_, not_needed_)) {
    summary_.notes.push_back(std::move(note));
  }
  return {};
}

Result<> ResultSheet::visit_rows(const SweepOutcomes::Visit& visit) {
  return outcomes_.visit_these(rows_, visit);
}

ResultRow ResultSheet::row_of(const RunOutcome& outcome) const {
  ResultRow row{.index = array_.index_at(outcome.position),
                .phase = outcome.phase,
                .reason = outcome.reason,
                .exit_code = outcome.exit_code,
                .run_seconds = run_seconds_of(outcome),
                .cost = outcome.cost,
                .parameters = Value::map(),
                .results = Value::map()};
  const std::vector<std::string> values = sweep::values_of(sweep_, row.index);
  for (std::size_t i = 0; i < values.size(); ++i) {
    row.parameters.add(summary_.parameters[i], sweep::json_value(values[i]));
  }
  for (const RunResult& result : outcome.results) {
    row.results.add(result.name, sweep::json_value(result.value));
  }
  return row;
}

std::string ResultSheet::cell_of(const RunOutcome& outcome, const std::vector<std::string>& values,
                                 const sweep::ResultColumn& column) const {
  switch (column.kind) {
    case Kind::run: return std::to_string(array_.index_at(outcome.position));
    case Kind::phase: return name_of(outcome.phase);
    case Kind::reason: return outcome.reason ? name_of(*outcome.reason) : "";
    case Kind::exit_code: return outcome.exit_code ? std::to_string(*outcome.exit_code) : "";
    case Kind::run_seconds: return to_value(run_seconds_of(outcome)).text;
    case Kind::parameter: return values[column.place];
    case Kind::result: break;
  }
  const auto found = std::ranges::find(outcome.results, column.name, &RunResult::name);
  return found == outcome.results.end() ? "" : found->value;
}

std::string ResultSheet::csv_header() const {
  std::vector<std::string> cells;
  cells.reserve(columns_.size() + 1);
  for (const sweep::ResultColumn& column : columns_) cells.push_back(csv_cell(column.heading));
  if (has_other_results_) cells.emplace_back(sweep::other_results);
  return join(cells, ",");
}

std::string ResultSheet::csv_row(const RunOutcome& outcome) const {
  const std::vector<std::string> values =
      sweep::values_of(sweep_, array_.index_at(outcome.position));
  std::vector<std::string> cells;
  cells.reserve(columns_.size() + 1);
  for (const sweep::ResultColumn& column : columns_) {
    cells.push_back(sweep::csv_value(cell_of(outcome, values, column)));
  }
  if (has_other_results_) {
    Value others = Value::map();
    for (const RunResult& result : outcome.results) {
      if (!named_.contains(result.name)) others.add(result.name, sweep::json_value(result.value));
    }
    cells.push_back(others.items.empty() ? "" : csv_cell(write_json(others)));
  }
  return join(cells, ",");
}

}  // namespace drover::api
