#include "cli/result_display.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "cli/display.h"
#include "cli/text_width.h"
#include "sweep/interval.h"
#include "sweep/result_table.h"

namespace drover::cli {
namespace {

using Kind = sweep::ResultColumn::Kind;

constexpr std::string_view no_data = "no data";
constexpr std::size_t extremes_shown = 3;

/// Table cuts no column to less than this, and a figure of six digits is hardly ever wider.
constexpr std::size_t figure_width = 12;

std::string figure(std::optional<double> number, int digits = 6) {
  return number ? formatted("{:.{}g}", *number, digits) : std::string(no_data);
}

std::string value_text(const Value* value) {
  if (value == nullptr) return "";
  const bool is_whole = value->text.find_first_of(".eE") == std::string::npos;
  if (value->kind != Value::Kind::number || value->text.size() <= (is_whole ? figure_width : 8)) {
    return value->text;
  }
  return figure(sweep::result_number(value->text));
}

Cell cell_of(const ResultRow& row, const sweep::ResultColumn& column) {
  switch (column.kind) {
    case Kind::run: return std::to_string(row.index);
    case Kind::phase: return phase_cell(row.phase);
    case Kind::reason: return row.reason ? name_of(*row.reason) : "";
    case Kind::exit_code: return number_text(row.exit_code);
    case Kind::run_seconds: return row.run_seconds ? rough_seconds(*row.run_seconds) : "";
    case Kind::parameter: return value_text(row.parameters.find(column.name));
    case Kind::result: break;
  }
  return value_text(row.results.find(column.name));
}

std::string heading_of(const sweep::ResultColumn& column) {
  constexpr std::array fixed{"RUN", "PHASE", "REASON", "EXIT", "TIME"};
  if (!column.name.empty()) return printable(column.heading);
  return fixed.at(static_cast<std::size_t>(column.kind));
}

/// Leaves out the time, the reason, and then the last parameters and results, until the rest fit.
void fit(std::vector<sweep::ResultColumn>& columns, const std::vector<ResultRow>& rows,
         std::string_view sorted_by, std::size_t width) {
  const auto room_for = [&](const sweep::ResultColumn& column) {
    std::size_t widest = width_of(heading_of(column));
    for (const ResultRow& row : rows) {
      widest = std::max(widest, width_of(printable(cell_of(row, column).text)));
    }
    return std::min(widest, figure_width) + 2;
  };
  std::size_t needed = 0;
  for (const sweep::ResultColumn& column : columns) needed += room_for(column);
  std::int64_t left_out = 0;
  for (const Kind kind : {Kind::run_seconds, Kind::reason, Kind::parameter, Kind::result}) {
    for (std::size_t i = columns.size() - 1; i > 0 && needed > width + 2; --i) {
      if (columns[i].kind != kind || columns[i].heading == sorted_by) continue;
      needed -= room_for(columns[i]);
      columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(i));
      ++left_out;
    }
  }
  if (left_out > 0) note(formatted("no room for {}; --csv has all", count_of(left_out, "column")));
}

/// "3 failed, 1 stopped", of those that are not zero.
std::string tally(const std::vector<std::pair<std::int64_t, std::string_view>>& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count > 0) parts.push_back(formatted("{} {}", count, what));
  }
  return join(parts, ", ");
}

std::string mean_text(const std::optional<Estimate>& mean, SamplingKind sampling) {
  if (!mean) return std::string(no_data);
  if (!mean->low || !mean->high) return figure(mean->value) + " (95% interval: no data)";
  // Enough digits to tell the interval's ends apart.
  const double narrowness = std::abs(mean->value) / (*mean->high - *mean->low);
  const int digits =
      narrowness > 1e3 ? static_cast<int>(std::min(std::log10(narrowness), 13.0)) + 4 : 6;
  constexpr std::array worth{"", ", conservative", ", if the runs act as random draws"};
  return formatted("{} (95% interval: {} to {}{})", figure(mean->value, digits),
                   figure(mean->low, digits), figure(mean->high, digits),
                   worth.at(static_cast<std::size_t>(sampling)));
}

std::string histogram_text(const ResultStatistics& result) {
  if (result.histogram.size() < 2) return "";
  constexpr std::array blocks{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array marks{"_", ".", ":", "-", "=", "+", "*", "#", "@"};
  const auto& levels = shows_graphics() ? blocks : marks;
  const std::int64_t tallest = std::ranges::max(result.histogram);
  std::string bars;
  for (const std::int64_t count : result.histogram) {
    bars += levels.at(static_cast<std::size_t>((count * 8 + tallest - 1) / tallest));
  }
  return formatted("{} |{}| {}", figure(result.min), bars, figure(result.max));
}

std::string extremes_text(const std::vector<RankedRun>& runs) {
  std::vector<std::string> parts;
  for (const RankedRun& run : runs) {
    if (parts.size() == extremes_shown) break;
    parts.push_back(formatted("{} (run {})", figure(run.value), run.index));
  }
  return join(parts, ", ");
}

Facts facts_of(const ResultStatistics& result, SamplingKind sampling) {
  std::string runs = tally({{result.count, "with a number"},
                            {result.missing, "without this result"},
                            {result.non_numeric, "with text"},
                            {result.non_finite, "with NaN or infinity"}});
  if (result.sample_size != result.count) runs += formatted("; {} independent", result.sample_size);
  std::vector<std::string> percentiles;
  percentiles.reserve(result.percentiles.size());
  for (const auto& [percent, value] : result.percentiles) {
    percentiles.push_back(formatted("p{}={}", percent, figure(value)));
  }
  std::string spread(result.count > 0 ? no_data : "");
  if (result.stddev) {
    spread = formatted("standard deviation {}, variance {}", figure(result.stddev),
                       figure(result.variance));
  }
  std::string groups;
  if (result.groups) {
    groups = formatted("{} complete", result.groups->complete);
    if (const auto rest = result.groups->incomplete) groups += formatted(", {} left out", rest);
  }
  return {{"Runs", runs},
          {"Mean", mean_text(result.mean, sampling)},
          {"Spread", spread},
          {"Percentiles", join(percentiles, " ")},
          {"Histogram", histogram_text(result)},
          {"Lowest", extremes_text(result.lowest)},
          {"Highest", extremes_text(result.highest)},
          {"Nominal run", result.nominal ? figure(result.nominal) : ""},
          {"Samples", groups}};
}

std::string index_text(const std::optional<Estimate>& index) {
  if (!index) return std::string(no_data);
  if (!index->high) return formatted("{:.3f}", index->value);
  return formatted("{:.3f} +/- {:.3f}", index->value, *index->high - index->value);
}

std::string correlation_text(const Influence& influence, std::optional<double> chance) {
  if (const auto ratio = influence.correlation_ratio) return formatted("{:.2f} (by text)", *ratio);
  if (!influence.rank_correlation) return std::string(no_data);
  const bool is_weak = std::abs(*influence.rank_correlation) < chance.value_or(0);
  return formatted("{:+.2f}{}", *influence.rank_correlation, is_weak ? " (may be chance)" : "");
}

Table influence_table(const ResultStatistics& result) {
  const bool has_categories = std::ranges::any_of(
      result.influences, [](const Influence& each) { return !each.categories.empty(); });
  std::vector<std::string> headers{"PARAMETER", "RANK CORRELATION"};
  if (result.groups) headers.insert(headers.end(), {"FIRST ORDER", "TOTAL ORDER"});
  if (has_categories) headers.emplace_back("MEANS");
  Table table(std::move(headers));
  if (has_categories) table.wrap_last_column();
  for (const Influence& influence : result.influences) {
    std::vector<Cell> row{influence.parameter,
                          correlation_text(influence, result.chance_correlation)};
    if (result.groups) {
      row.insert(row.end(), {index_text(influence.first_order), index_text(influence.total_order)});
    }
    std::vector<std::string> means;
    means.reserve(influence.categories.size());
    for (const CategoryMean& category : influence.categories) {
      means.push_back(formatted("{}: {}", category.value, figure(category.mean)));
    }
    if (has_categories) row.emplace_back(join(means, ", "));
    table.add(std::move(row));
  }
  return table;
}

Result<> print_paragraph(std::string_view text) {
  const auto width = terminal_width(Channel::output);
  return print_line(width ? join(wrap(printable(text), *width), "\n") : printable(text));
}

}  // namespace

Table result_table(const SweepResults& results, std::string_view sorted_by) {
  std::vector<sweep::ResultColumn> columns = sweep::columns_of(results.parameters, results.results);
  const bool has_setbacks = std::ranges::any_of(results.runs, [](const ResultRow& row) {
    return row.phase == Phase::Failed || row.phase == Phase::Stopped;
  });
  std::erase_if(columns, [&](const sweep::ResultColumn& column) {
    return !has_setbacks && (column.kind == Kind::reason || column.kind == Kind::exit_code);
  });
  if (const auto width = terminal_width(Channel::output)) {
    fit(columns, results.runs, sorted_by, *width);
  }
  std::vector<std::string> headers;
  headers.reserve(columns.size());
  for (const sweep::ResultColumn& column : columns) headers.push_back(heading_of(column));
  Table table(std::move(headers));
  for (const ResultRow& run : results.runs) {
    std::vector<Cell> row;
    row.reserve(columns.size());
    for (const sweep::ResultColumn& column : columns) row.push_back(cell_of(run, column));
    table.add(std::move(row));
  }
  return table;
}

Result<> print_statistics(const ResultSummary& summary) {
  const RunCounts& counts = summary.counts;
  TRY(print_paragraph(formatted("{} ({}{}): {}", count_of(counts.total, "run"),
                                name_of(summary.method),
                                summary.seed ? formatted(", seed {}", *summary.seed) : "",
                                tally({{counts.completed, "completed"},
                                       {counts.failed, "failed"},
                                       {counts.stopped, "stopped"},
                                       {counts.running, "running"},
                                       {counts.pending, "pending"}}))));
  if (summary.results.empty()) {
    return print_paragraph(
        "No run has reported a result. A run reports one by printing its name, a tab and its value "
        "on a line.");
  }
  for (const ResultStatistics& result : summary.statistics) {
    TRY(print_line("\n" + styled(printable(result.name), Style::bold, Channel::output)));
    TRY(print_facts(facts_of(result, summary.sampling)));
    if (!result.influences.empty()) TRY(influence_table(result).print());
  }
  if (!summary.notes.empty()) TRY(print("\n"));
  for (const std::string& text : summary.notes) TRY(print_paragraph(text));
  return {};
}

}  // namespace drover::cli
