#include <algorithm>
#include <span>
#include <thread>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/live_screen.h"
#include "cli/plot.h"
#include "cli/text_width.h"
#include "client/metrics.h"

namespace drover::cli {
namespace {

using Block = std::vector<std::string>;

constexpr std::size_t narrowest = 24;
constexpr std::size_t narrowest_column = 58;
constexpr std::size_t gutter = 3;

/// A few charts get the whole width each.
std::size_t columns_for(std::size_t charts, std::size_t width) {
  if (charts <= 2) return 1;
  return std::clamp<std::size_t>((width + gutter) / (narrowest_column + gutter), 1, 3);
}

std::string side_by_side(std::span<const Block> blocks, std::size_t width) {
  std::string text;
  const std::size_t height = std::ranges::max(blocks, {}, &Block::size).size();
  for (std::size_t row = 0; row < height; ++row) {
    std::string line;
    for (const Block& block : blocks) {
      const std::string_view part = row < block.size() ? block[row] : std::string_view();
      line += part;
      line.append(width + gutter - std::min(width, visible_width(part)), ' ');
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string paragraph(std::string_view text, std::size_t width, Style style,
                      std::size_t indent = 0) {
  std::string lines;
  for (const std::string& line : wrap(printable(text), width - indent)) {
    lines += std::string(indent, ' ') + styled(line, style, Channel::output) + '\n';
  }
  return lines;
}

/// The titles of those with the same reason go together.
std::string absences(const std::vector<const Chart*>& charts, std::size_t width) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Chart* chart : charts) {
    const std::string reason = chart->reason.value_or("");
    auto group = std::ranges::find_if(groups, [&](const auto& one) { return one.first == reason; });
    if (group == groups.end()) group = groups.insert(group, {reason, {}});
    group->second.push_back(chart->title);
  }
  std::string text;
  for (const auto& [reason, titles] : groups) {
    text += '\n' + paragraph("Not available: " + join(titles, ", "), width, Style::faint) +
            paragraph(reason, width, Style::plain, 2);
  }
  return text;
}

std::string page_of_view(const MetricsReport& report, const MetricView& view, std::size_t width) {
  std::vector<const Chart*> present;
  std::vector<const Chart*> absent;
  for (const Chart& chart : report.charts) {
    if (chart.view == view.name) (chart.available ? present : absent).push_back(&chart);
  }
  if (present.empty() && absent.empty()) return "";
  const std::size_t columns = columns_for(present.size(), width);
  const PlotLook look{.width = (width + gutter) / columns - gutter,
                      .rows = report.charts.size() <= 2 ? 11U
                              : shows_graphics()        ? 5U
                                                        : 7U,
                      .is_graphic = shows_graphics()};
  const std::string title = wrap(printable(view.title), width - 4)[0];
  std::string rule;
  for (std::size_t i = width_of(title) + 1; i < width; ++i) rule += look.is_graphic ? "━" : "=";
  std::string text = formatted("\n{} {}\n", styled(title, Style::bold, Channel::output),
                               styled(rule, Style::faint, Channel::output));
  std::vector<Block> row;
  for (const Chart* chart : present) {
    row.push_back(plot(report, *chart, look));
    if (row.size() < columns && chart != present.back()) continue;
    text += '\n' + side_by_side(row, look.width);
    row.clear();
  }
  return text + absences(absent, width);
}

std::string page_of(const MetricsReport& report, std::size_t width) {
  width = std::max(width, narrowest);
  const std::string part = report.element == "workload" ? "" : ", " + report.element;
  std::string text =
      paragraph(formatted("Workload {} ({}){}: {}", report.workload, report.name, part,
                          name_of(report.phase)),
                width, Style::bold) +
      paragraph(formatted("{} to {}, in steps of {}", local_time(report.start),
                          local_time(report.end), rough_seconds(report.step_seconds)),
                width, Style::faint);
  for (const MetricView& view : report.views) text += page_of_view(report, view, width);
  return text;
}

std::string csv_of(const MetricsReport& report) {
  std::string text = "timestamp,type,pod,gpu,quantile,le,value,unit\n";
  for (const Measurement& measurement : report.measurements) {
    std::string key = csv_cell(measurement.type);
    for (const char* name : {"pod", "gpu", "quantile", "le"}) {
      const auto label = measurement.labels.find(name);
      const std::string value = label == measurement.labels.end() ? "" : label->second;
      // A spreadsheet would take the plus for a formula.
      key += ',' + csv_cell(value == "+Inf" ? "Inf" : value);
    }
    for (const auto& [timestamp, value] : measurement.values) {
      text +=
          formatted("{},{},{},{}\n", format_time(timestamp), key, value, name_of(measurement.unit));
    }
  }
  return text;
}

Result<net::Fields> query_of(Invocation& invocation) {
  TRY(invocation.not_both("--element", "--pod"));
  TRY(invocation.not_both("--since", "--start"));
  net::Fields query{{"view", join(invocation.values("--view"), ",")},
                    {"metricType", join(invocation.values("--metric"), ",")},
                    {"element", invocation.has("--pod") ? "pod/" + invocation.value("--pod")
                                                        : invocation.value("--element")}};
  if (invocation.has("--since")) {
    const Result<Duration> since = parse_duration(invocation.value("--since"));
    if (!since) return invocation.misuse_of("--since", since.error());
    query.emplace_back("since", invocation.value("--since"));
  }
  for (const std::string_view flag : {"--start", "--end"}) {
    if (!invocation.has(flag)) continue;
    const Result<TimePoint> time = parse_time(invocation.value(flag));
    if (!time) return invocation.misuse_of(flag, time.error());
    query.emplace_back(flag.substr(2), format_time(*time));
  }
  return query;
}

Result<int> metrics(Invocation& invocation) {
  TRY(invocation.not_both("--csv", "--json"));
  TRY(invocation.not_both("--watch", "--json"));
  TRY(invocation.not_both("--watch", "--csv"));
  const net::Fields query = TRY(query_of(invocation));
  const auto samples = TRY(invocation.number("--samples", 1));
  if (samples > largest_sample_count) {
    return invocation.misuse_of("--samples",
                                {.message = "found " + invocation.value("--samples"),
                                 .hint = formatted("give 1 to {}", largest_sample_count)});
  }
  const Duration interval = TRY(refresh_interval(invocation));
  auto client = TRY(client::Client::connect());
  std::string workload = invocation.operands[0];
  const auto fetch = [&](std::size_t usual) -> Result<client::Reply<MetricsReport>> {
    net::Fields all = query;
    const auto count = std::min(static_cast<std::int64_t>(usual), largest_sample_count);
    all.emplace_back("numberOfSamples", std::to_string(samples.value_or(count)));
    auto reply = TRY(client::metrics(client, workload, std::move(all)));
    // A name may come to mean another.
    workload = reply->workload;
    return reply;
  };
  if (invocation.json() || invocation.is_on("--csv")) {
    const auto reply = TRY(fetch(invocation.json() ? usual_sample_count : largest_sample_count));
    show_warnings(reply->warnings);
    if (invocation.json()) return done(print_line(reply.json));
    for (const Chart& chart : reply->charts) {
      if (chart.reason) note(formatted("{}: {}", chart.title, *chart.reason));
    }
    return done(print(csv_of(reply.value)));
  }

  const bool is_live = invocation.is_on("--watch") && is_screen(Channel::output);
  bool has_more = true;
  const Page page = [&](std::size_t width) -> Result<std::string> {
    const auto reply = TRY(fetch(std::clamp<std::size_t>(width, 40, shows_graphics() ? 120 : 70)));
    has_more = !has_ended(reply->phase);
    std::string text = page_of(reply.value, width);
    if (!is_live) show_warnings(reply->warnings);
    for (const std::string& warning : is_live ? reply->warnings : std::vector<std::string>()) {
      text += '\n' + paragraph(warning, std::max(width, narrowest), Style::yellow);
    }
    return text;
  };
  if (is_live) return show_live(page, interval);
  while (true) {
    TRY(print(TRY(page(terminal_width(Channel::output).value_or(80)))));
    if (!invocation.is_on("--watch") || !has_more) return 0;
    std::this_thread::sleep_for(interval);
    TRY(print("\n"));
  }
}

const std::vector<std::string>& view_names() {
  static const std::vector<std::string> names{"resources", "profiling", "inference",
                                              "nim",       "vllm",      "llama.cpp"};
  return names;
}

}  // namespace

std::vector<Command> metric_commands() {
  return {{
      .name = "metrics",
      .usage = "W [flags]",
      .summary = "Draw the charts of a workload, or of one of its parts",
      .details = "By default they are of its whole life, in every view that applies. --csv and "
                 "--json show the names of the metric types.",
      .examples = {"drover metrics 12", "drover metrics chat --view vllm --since 15m --watch",
                   "drover metrics 12 --element role/worker --metric GPU_UTILIZATION --csv"},
      .flags = {{"--view", "A,B",
                 "Some of resources, profiling, inference, nim, vllm and llama.cpp", 0, view_names},
                {"--metric", "A,B", "Metric types, such as CPU_USAGE_CORES"},
                {"--element", "ID", "One part, as `drover structure` names it"},
                {"--pod", "POD", "One pod, by its name, or by its rank in every attempt"},
                {"--since", "DURATION", "Only the last so long, such as 15m"},
                {"--start", "TIME", "From this time, such as 2026-03-01T09:30:00Z"},
                {"--end", "TIME", "Up to this time"},
                {"--samples", "N", "At most N values in each line, up to 1000"},
                {"--watch", "", "Keep them up to date; q quits", 'w'},
                refresh_flag,
                {"--csv", "", "Print every value as CSV"}},
      .least_operands = 1,
      .most_operands = 1,
      .run = metrics,
  }};
}

}  // namespace drover::cli
