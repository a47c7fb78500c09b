#include "formats/sbatch/begin_time.h"

#include <ctime>
#include <optional>

#include "base/text.h"

namespace drover::formats::sbatch {
namespace {

struct Named {
  std::string_view name;
  Duration length;
};
constexpr Named units[] = {
    {"seconds", 1s}, {"minutes", 1min}, {"hours", 1h}, {"days", 24h}, {"weeks", 168h}};
constexpr Named times_of_day[] = {
    {"midnight", 0h}, {"elevenses", 11h}, {"noon", 12h}, {"fika", 15h}, {"teatime", 16h}};

bool take(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789"));
}

/// Takes up to `width` digits; -1 if there are none.
int take_number(std::string_view& text, std::size_t width) {
  const auto digits = leading_digits(text.substr(0, width));
  text.remove_prefix(digits.size());
  return static_cast<int>(parse_integer(digits).value_or(-1));
}

/// What follows "now": nothing, or an offset such as "+90" or "+2hours".
std::optional<Duration> read_offset(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0s;
  const int sign = take(text, "+") ? 1 : take(text, "-") ? -1 : 0;
  text = trim(text);
  const auto digits = leading_digits(text);
  const auto count = parse_integer(digits);
  if (sign == 0 || !count) return std::nullopt;
  for (const Named& unit : units) {
    if (!unit.name.starts_with(trim(text.substr(digits.size())))) continue;
    if (*count <= longest_duration / unit.length) return sign * *count * unit.length;
    break;
  }
  return std::nullopt;
}

std::optional<Duration> take_time_of_day(std::string_view& text) {
  for (const Named& time : times_of_day) {
    if (take(text, time.name)) return time.length;
  }
  std::string_view rest = text;
  int hour = take_number(rest, 2);
  const bool has_minutes = take(rest, ":");
  const int minute = has_minutes ? take_number(rest, 2) : 0;
  const int second = take(rest, ":") ? take_number(rest, 2) : 0;
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59) {
    return std::nullopt;
  }
  rest = trim(rest);
  if (const bool afternoon = take(rest, "pm"); afternoon || take(rest, "am")) {
    if (hour > 12) return std::nullopt;
    hour = hour % 12 + (afternoon ? 12 : 0);
  } else if (!has_minutes) {
    return std::nullopt;
  }
  text = rest;
  return hour * 1h + minute * 1min + second * 1s;
}

/// The day may run past the end of its month.
struct Date {
  std::optional<int> year;
  int month = 0;
  int day = 0;
};

std::optional<Date> take_date(std::string_view& text, const Date& today) {
  if (take(text, "today")) return today;
  if (take(text, "tomorrow")) return Date{today.year, today.month, today.day + 1};
  Date date;
  if (leading_digits(text).size() == 4 && text.substr(4).starts_with('-') &&
      text.substr(0, 2) > "12") {
    date.year = take_number(text, 4);
    date.month = take(text, "-") ? take_number(text, 2) : -1;
    date.day = take(text, "-") ? take_number(text, 2) : -1;
  } else {
    const auto take_separator = [&] { return take(text, "/") || take(text, "."); };
    date.month = take_number(text, 2);
    take_separator();
    date.day = take_number(text, 2);
    if (take_separator() || !leading_digits(text).empty()) {
      const std::size_t width = leading_digits(text).size();
      if (width != 2 && width != 4) return std::nullopt;
      date.year = take_number(text, width) + (width == 2 ? 2000 : 0);
    }
  }
  constexpr int leap_year = 2000;
  const auto day = std::chrono::year(date.year.value_or(leap_year)) / date.month / date.day;
  return day.ok() ? std::optional(date) : std::nullopt;
}

TimePoint in_local_zone(const Date& date, Duration time_of_day) {
  const std::chrono::hh_mm_ss clock(time_of_day);
  std::tm fields{.tm_sec = static_cast<int>(clock.seconds().count()),
                 .tm_min = static_cast<int>(clock.minutes().count()),
                 .tm_hour = static_cast<int>(clock.hours().count()),
                 .tm_mday = date.day,
                 .tm_mon = date.month - 1,
                 .tm_year = *date.year - 1900,
                 .tm_isdst = -1};
  return TimePoint(std::chrono::seconds(std::mktime(&fields)));
}

Date local_date(TimePoint time) {
  const std::time_t seconds = time.time_since_epoch() / 1s;
  std::tm fields{};
  ::tzset();
  ::localtime_r(&seconds, &fields);
  return {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
}

std::optional<TimePoint> read_date_and_time(std::string_view text, TimePoint now) {
  const Date today = local_date(now);
  std::optional<Duration> time = take_time_of_day(text);
  std::optional<Date> date;
  if (text = trim(text); !text.empty() || !time) {
    date = take_date(text, today);
    if (!date) return std::nullopt;
  }
  if (text = trim(text); !text.empty()) {
    if (!text.starts_with("tea") && !take(text, "t")) take(text, "-");
    if (time) return std::nullopt;
    time = take_time_of_day(text);
    if (!time || !text.empty()) return std::nullopt;
  }
  if (!date) {
    date = today;
    if (in_local_zone(*date, *time) <= now) ++date->day;
  } else if (!date->year) {
    date->year = today.year;
    if (in_local_zone(*date, time.value_or(0s)) < now) ++*date->year;
  }
  return in_local_zone(*date, time.value_or(0s));
}

}  // namespace

Result<TimePoint> parse_begin_time(std::string_view text, TimePoint now) {
  const std::string lower = to_lower(trim(text));
  std::string_view rest = lower;
  if (take(rest, "now")) {
    if (const auto offset = read_offset(rest)) return now + *offset;
  } else if (const auto time = read_date_and_time(rest, now)) {
    return *time;
  } else if (const auto with_zone = parse_time(text)) {
    return *with_zone;
  }
  return fail(ErrorCode::Invalid, quote(text) + " is not a time",
              "write it as now+1hour, 16:00, tomorrow or 2026-03-01T09:30");
}

}  // namespace drover::formats::sbatch
