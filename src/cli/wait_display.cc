#include "cli/wait_display.h"

#include "base/text.h"
#include "cli/display.h"
#include "cli/sweep_preview.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

bool is_waiting(const WaitReport& report) {
  if (report.starts_now) return false;
  return !report.phase || report.phase == Phase::Pending || report.expected_start;
}

std::string headline(const WaitReport& report, std::string_view reference) {
  const std::string reason = report.reason ? formatted(" ({})", name_of(*report.reason)) : "";
  if (report.phase) {
    return formatted("Workload {} is {}{}.", reference, name_of(*report.phase), reason);
  }
  if (!report.starts_now) return formatted("It would wait{}.", reason);
  return report.preempts.empty() ? "It would start now."
                                 : "It would start as soon as what it preempts has stopped.";
}

Result<> print_paragraph(std::string_view text, std::size_t indent = 0) {
  const std::size_t width = terminal_width(Channel::output).value_or(SIZE_MAX);
  for (const std::string& line : wrap(printable(text), std::max(width, 2 * indent + 1) - indent)) {
    TRY(print_line(std::string(indent, ' ') + line));
  }
  return {};
}

/// The server writes times in UTC, as in 2026-03-01T09:30:00.000Z.
std::string with_local_times(std::string text) {
  constexpr std::size_t length = 24;
  for (std::size_t end = text.find('Z', length - 1); end != std::string::npos;
       end = text.find('Z', end + 1)) {
    const std::size_t start = end + 1 - length;
    if (const auto time = parse_time(text.substr(start, length)))
      text.replace(start, length, local_time(*time));
  }
  return text;
}

Result<> print_heading(std::string_view text) {
  return print_line('\n' + styled(text, Style::bold, Channel::output));
}

Result<> print_terms(const WaitReport& report) {
  std::string expected = future_time(report.expected_start);
  if (expected.empty()) expected = "cannot be estimated";
  std::string reserved = future_time(report.reserved_start);
  if (!reserved.empty()) reserved += ", going by time limits";
  const bool is_priced = report.hourly_cost > Money{};
  const std::string most =
      report.max_cost ? format_money_briefly(*report.max_cost) : "unbounded, with no time limit";
  TRY(print("\n"));
  return print_facts({
      {"Expected start", is_waiting(report) ? expected : ""},
      {"Room reserved", reserved},
      {"Project", report.project},
      {"Queue", report.queue},
      {"Priority", name_of(report.priority) + (report.preemptible ? ", preemptible" : "")},
      {report.sweep ? "Cost an hour of one run" : "Cost an hour",
       is_priced ? format_money_briefly(*report.hourly_cost) : ""},
      {"Cost at most", is_priced ? most : ""},
  });
}

Result<> print_holders(std::string_view heading, const std::vector<HolderReport>& holders) {
  if (holders.empty()) return {};
  Table table({"ID", "NAME", "PROJECT", "USER", "RUNS", "HOLDS", "ENDS_BY"});
  for (const HolderReport& holder : holders) {
    table.add({number_text(holder.id),
               holder.name ? Cell(*holder.name) : Cell("(others)", Style::faint),
               holder.project.value_or(""), holder.user.value_or(""), std::to_string(holder.runs),
               resources_text(holder.resources), local_time(holder.ends_by)});
  }
  TRY(print_heading(heading));
  return table.print();
}

Result<> print_suggestions(const WaitReport& report) {
  if (report.suggestions.empty()) return {};
  TRY(print_heading(formatted("To start it now, {} {}", report.id ? "run" : "add",
                              report.suggestions.size() == 1 ? "this" : "one of these")));
  for (const Suggestion& suggestion : report.suggestions) {
    const std::string harm =
        suggestion.preemptions == 0
            ? ""
            : formatted(", which preempts {}", count_of(suggestion.preemptions, "run"));
    TRY(print_paragraph(formatted("{}{}:", suggestion.message, harm), 2));
    // Never wrapped, so that it can be pasted.
    TRY(print_line("    " + printable(way_to_follow(suggestion, report.id))));
  }
  return {};
}

}  // namespace

std::string time_ahead(Duration ahead) {
  if (ahead < 1min) return "within a minute";
  const Duration step = ahead >= 72h ? 24h : ahead >= 10h ? 1h : ahead >= 1h ? 10min : 1min;
  return "in about " + format_duration((ahead + step / 2) / step * step);
}

std::string future_time(std::optional<TimePoint> time) {
  return time ? formatted("{} ({})", local_time(time), time_ahead(*time - now())) : "";
}

std::string way_to_follow(const Suggestion& suggestion, std::optional<std::int64_t> id) {
  if (!suggestion.flags.empty()) {
    return id ? formatted("drover update {} {}", *id, suggestion.flags) : suggestion.flags;
  }
  const std::string patch = write_json(suggestion.patch);
  return id ? formatted("echo {} | drover update {} -f -", shell_quote(patch), *id)
            : "change the spec by " + patch;
}

Result<> print_wait_report(const WaitReport& report, std::string_view reference) {
  TRY(print_line(styled(headline(report, reference), Style::bold, Channel::output)));
  const std::string& message = report.message;
  if (!message.empty())
    TRY(print_paragraph(with_local_times(message.ends_with('.') ? message : message + '.')));
  if (report.policy) TRY(print_paragraph(*report.policy + '.'));
  TRY(print_terms(report));
  if (report.sweep) TRY(print_sweep_preview(*report.sweep));
  TRY(print_holders("What it needs is held by", report.holders));
  TRY(print_holders(report.id ? "It preempts" : "It would preempt", report.preempts));
  return print_suggestions(report);
}

}  // namespace drover::cli
