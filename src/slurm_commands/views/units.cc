#include "slurm_commands/views/units.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "base/text.h"
#include "formats/sbatch/begin_time.h"

namespace drover::slurm_commands {
namespace {

using std::chrono::days;
using std::chrono::seconds;

std::tm local(TimePoint moment) {
  const std::time_t count = std::chrono::floor<seconds>(moment).time_since_epoch().count();
  std::tm parts{};
  ::localtime_r(&count, &parts);
  return parts;
}

std::string by_pattern(TimePoint moment, const std::string& pattern) {
  const std::tm parts = local(moment);
  std::array<char, 256> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern.c_str(), &parts)};
}

const char* relative_pattern(TimePoint moment, TimePoint present) {
  const auto ahead = std::chrono::round<days>(start_of_day(moment) - start_of_day(present)).count();
  if (ahead == -1) return "Ystday %H:%M";
  if (ahead == 0) return "%H:%M:%S";
  if (ahead == 1) return "Tomorr %H:%M";
  if (local(moment).tm_year != local(present).tm_year && std::abs(ahead) > 365) return "%-d %b %Y";
  return ahead < -1 || ahead > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return value == nullptr ? "" : value;
}

std::string moment_text(TimePoint moment) {
  static const std::string format = variable("SLURM_TIME_FORMAT");
  return moment_text(moment, format, now());
}

std::string moment_text(TimePoint moment, std::string_view format, TimePoint present) {
  if (format == "relative") return by_pattern(moment, relative_pattern(moment, present));
  const bool has_codes = format.find('%') != std::string_view::npos;
  return by_pattern(moment, std::string(has_codes ? format : "%Y-%m-%dT%H:%M:%S"));
}

std::string date_line() {
  return by_pattern(now(), "%a %b %d %H:%M:%S %Y\n");
}

TimePoint start_of_day(TimePoint moment) {
  std::tm parts = local(moment);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  parts.tm_isdst = -1;
  return TimePoint(seconds(std::mktime(&parts)));
}

Result<TimePoint> parse_past_time(std::string_view text, TimePoint present) {
  using formats::sbatch::parse_begin_time;
  const std::string lower = to_lower(text);
  if (lower.starts_with("now-")) {
    const TimePoint start = std::chrono::floor<seconds>(present);
    return start - (TRY(parse_begin_time("now+" + lower.substr(4), start)) - start);
  }
  if (lower == "today" || lower == "midnight") return start_of_day(present);
  const TimePoint next = TRY(parse_begin_time(text, present));
  const bool says_its_day = lower.starts_with("now") || lower.find("tomorrow") != std::string::npos;
  if (next <= present || says_its_day) return next;
  // What names no day or no year would have been taken for its next occurrence.
  const TimePoint today = TRY(parse_begin_time(text, start_of_day(present) - 1s));
  const TimePoint last_year = TRY(parse_begin_time(text, present - days(365)));
  return today < start_of_day(present + days(1)) ? today : last_year;
}

std::string brief_duration(Duration length) {
  const std::int64_t total = std::max<std::int64_t>(length / 1s, 0);
  if (length >= days(1)) return full_duration(length);
  if (length < 1h) return formatted("{}:{:02}", total / 60, total % 60);
  return formatted("{}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
}

std::string full_duration(Duration length) {
  const std::int64_t total = std::max<std::int64_t>(length / 1s, 0);
  return formatted("{}{:02}:{:02}:{:02}", length < days(1) ? "" : formatted("{}-", total / 86400),
                   total / 3600 % 24, total / 60 % 60, total % 60);
}

std::string size_text(Bytes size, char unit) {
  constexpr std::string_view units = "KMGTP";
  if (size == Bytes{}) return "0";
  auto amount = static_cast<double>(in_mebibytes(size)) * 1024;
  const auto is_multiple = [&](std::int64_t of) {
    const auto count = static_cast<std::int64_t>(amount);
    return static_cast<double>(count) == amount && count % of == 0;
  };
  std::size_t at = 0;
  for (; at + 1 < units.size() && units[at] != unit; ++at) {
    if (unit == fitting_unit && (amount < 1024 || !is_multiple(512))) break;
    amount /= 1024;
  }
  return formatted("{:.{}f}{}", amount, is_multiple(1) ? 0 : 2, units[at]);
}

std::int64_t in_mebibytes(Bytes size) {
  return (size.count + mebibytes(1).count - 1) / mebibytes(1).count;
}

std::int64_t rounded_up(Milli amount) {
  return (amount.count + whole(1).count - 1) / whole(1).count;
}

std::string tres_of(const Resources& amount, std::int64_t nodes, Billing billing) {
  const std::int64_t cpus = rounded_up(amount.cpus);
  std::vector<std::string> parts;
  if (cpus > 0) parts.push_back(formatted("cpu={}", cpus));
  if (amount.memory > Bytes{}) parts.push_back("mem=" + size_text(amount.memory));
  if (nodes > 0) parts.push_back(formatted("node={}", nodes));
  if (cpus > 0 && billing == Billing::with) parts.push_back(formatted("billing={}", cpus));
  if (amount.gpus > Milli{}) parts.push_back(formatted("gres/gpu={}", rounded_up(amount.gpus)));
  return join(parts, ",");
}

}  // namespace drover::slurm_commands
