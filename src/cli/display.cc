#include "cli/display.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"

namespace drover::cli {

Cell phase_cell(Phase phase) {
  switch (phase) {
    case Phase::Running: return {name_of(phase), Style::blue};
    case Phase::Completed: return {name_of(phase), Style::green};
    case Phase::Failed:
    case Phase::Degraded:
    case Phase::Debugging: return {name_of(phase), Style::red};
    case Phase::Stopped:
    case Phase::Deleting: return {name_of(phase), Style::faint};
    default: return {name_of(phase), Style::yellow};
  }
}

std::string reason_text(const Standing& standing) {
  return standing.reason ? name_of(*standing.reason) : "";
}

std::string standing_text(const Standing& standing) {
  std::string text = name_of(standing.phase);
  if (standing.reason) text += formatted(" ({})", reason_text(standing));
  return standing.message.empty() ? text : text + ": " + standing.message;
}

std::string local_time(std::optional<TimePoint> time) {
  if (!time) return "";
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(*time).time_since_epoch().count();
  std::tm parts{};
  ::localtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

std::string rough_duration(Duration duration) {
  duration = std::max(duration, 0ms);
  const Duration unit = duration >= 24h ? 1h : duration >= 1h ? 1min : duration >= 1s ? 1s : 1ms;
  return format_duration(duration - duration % unit);
}

std::string rough_seconds(double seconds) {
  return rough_duration(std::chrono::round<Duration>(std::chrono::duration<double>(seconds)));
}

std::string running_time(const Standing& standing) {
  if (!standing.started_at) return "";
  return rough_duration(standing.finished_at.value_or(now()) - *standing.started_at);
}

std::string number_text(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

std::string numbers_text(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text += formatted("{}{}", text.empty() ? "" : ",", number);
  return text;
}

std::string command_text(const WorkloadSpec& spec) {
  std::string text = spec.script.empty() ? spec.command.text : "(script)";
  for (const auto& argument : spec.script.empty() ? spec.command.arguments : spec.args) {
    text += (text.empty() ? "" : " ") + shell_quote(argument);
  }
  return std::string(trim(text));
}

std::string labels_text(const WorkloadSpec& spec) {
  std::string text;
  for (const auto& [key, value] : spec.labels) {
    text += formatted("{}{}={}", text.empty() ? "" : ",", key, value);
  }
  return text;
}

std::string resources_text(const Resources& resources) {
  std::string text = amount_of(resources.cpus, "CPU");
  if (resources.gpus.count > 0) text = amount_of(resources.gpus, "GPU") + ", " + text;
  if (resources.memory.count > 0) text += ", " + format_bytes_roughly(resources.memory);
  return text;
}

Result<> print_facts(const Facts& facts) {
  Table table({"", ""});
  table.hide_headers();
  table.wrap_last_column();
  for (const auto& [name, value] : facts) {
    if (!value.text.empty()) table.add({{formatted("{}:", name), Style::bold}, value});
  }
  return table.print();
}

void show_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) warn({.message = warning});
}

std::vector<Flag> with_page_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {{"--limit", "N", "Show at most N rows"},
                             {"--offset", "N", "Leave out the first N rows"},
                             {"--no-headers", "", "Leave out the line of headers"}});
  return flags;
}

Result<client::Page> page_of(Invocation& invocation) {
  const auto limit = TRY(invocation.number("--limit"));
  const auto offset = TRY(invocation.number("--offset"));
  return client::Page{limit, offset.value_or(0)};
}

Result<> print_page(const Invocation& invocation, Table table, const client::Page& page,
                    std::size_t shown, std::int64_t total) {
  if (invocation.is_on("--no-headers")) table.hide_headers();
  TRY(table.print());
  const std::int64_t next = page.offset + static_cast<std::int64_t>(shown);
  if (next < total) {
    note(formatted("showing {} of {}; for more, raise --limit or give --offset {}", shown, total,
                   next));
  }
  return {};
}

}  // namespace drover::cli
