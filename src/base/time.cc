#include "base/time.h"

#include <array>

#include "base/quantity.h"
#include "base/text.h"

namespace drover {
namespace {

struct Unit {
  std::string_view name;
  Duration length;
};
constexpr std::array<Unit, 5> units{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const auto taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

/// Consumes `separator` (if not NUL) and a number of exactly `width` digits; -1 if not there.
int take_field(std::string_view& text, char separator, std::size_t width) {
  if (separator != 0) {
    if (!text.starts_with(separator)) return -1;
    text.remove_prefix(1);
  }
  const auto digits = take_while(text, "0123456789");
  return digits.size() == width ? static_cast<int>(*parse_integer(digits)) : -1;
}

std::optional<Duration> take_clock(std::string_view& text) {
  const int hours = take_field(text, 0, 2);
  const int minutes = take_field(text, ':', 2);
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  return hours * 1h + minutes * 1min;
}

std::optional<TimePoint> read_time(std::string_view text) {
  const int year = take_field(text, 0, 4);
  const int month = take_field(text, '-', 2);
  const int day = take_field(text, '-', 2);
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  TimePoint time = std::chrono::sys_days(date);
  if (text.empty()) return time;

  if (take_while(text, "Tt ").size() != 1) return std::nullopt;
  const auto clock = take_clock(text);
  const int seconds = text.starts_with(':') ? take_field(text, ':', 2) : 0;
  if (!clock || seconds < 0 || seconds > 60) return std::nullopt;
  time += *clock + seconds * 1s;
  if (text.starts_with('.')) {
    const auto fraction = scale_decimal(take_while(text, ".0123456789").substr(0, 4), 1000);
    if (!fraction) return std::nullopt;
    time += Duration(*fraction);
  }
  if (text == "Z" || text == "z") return time;

  const auto sign = take_while(text, "+-");
  const auto offset = take_clock(text);
  if (sign.size() != 1 || !offset || !text.empty()) return std::nullopt;
  return sign == "+" ? time - *offset : time + *offset;
}

}  // namespace

TimePoint now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  if (scale_decimal(text, 1)) {
    return fail(ErrorCode::Invalid, formatted("{} has no unit", quote(text)),
                formatted("write {0}s, {0}m or {0}h", text));
  }
  const auto malformed = [&] {
    return fail(ErrorCode::Invalid, formatted("{} is not a duration", quote(text)),
                "write it as 90s, 1h30m or 2d");
  };
  if (text.empty()) return malformed();
  Duration total{};
  for (std::string_view rest = text; !rest.empty(); take_while(rest, " ")) {
    const auto number = take_while(rest, ".0123456789");
    const auto name = take_while(rest, "dhms");
    std::optional<std::int64_t> part;
    for (const Unit& unit : units) {
      if (unit.name == name) part = scale_decimal(number, unit.length.count());
    }
    if (!part) return malformed();
    if (Duration(*part) > longest_duration - total) {
      return fail(ErrorCode::Invalid, formatted("{} is over 100 years", quote(text)),
                  "give a shorter duration");
    }
    total += Duration(*part);
  }
  return total;
}

std::string format_duration(Duration duration) {
  std::string text;
  for (const Unit& unit : units) {
    if (duration >= unit.length) text += formatted("{}{}", duration / unit.length, unit.name);
    duration %= unit.length;
  }
  return text.empty() ? "0s" : text;
}

Result<TimePoint> parse_time(std::string_view text) {
  if (const auto time = read_time(trim(text))) return *time;
  return fail(ErrorCode::Invalid, formatted("{} is not a time with a zone", quote(text)),
              "write it as 2026-03-01T09:30:00Z or 2026-03-01T09:30:00+08:00");
}

std::string format_time(TimePoint time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return formatted("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                   clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                   clock.subseconds().count());
}

}  // namespace drover
