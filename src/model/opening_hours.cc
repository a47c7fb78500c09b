#include "model/opening_hours.h"

#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <ctime>

#include "base/text.h"

namespace drover {
namespace {

constexpr int minutes_per_day = 24 * 60;

/// In the order of absl::Weekday.
constexpr std::array<std::string_view, 7> day_names{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
using Days = std::bitset<day_names.size()>;

/// In minutes from the start of the day on which it opens, as the wall clock counts.
struct Window {
  int opens = 0;
  int closes = minutes_per_day;
};

std::optional<int> parse_clock(std::string_view text) {
  const auto parts = split(trim(text), ':');
  if (parts.size() != 2 || parts[0].empty() || parts[0].size() > 2 || parts[1].size() != 2 ||
      trim(text).find_first_not_of("0123456789:") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::int64_t minutes = parse_integer(parts[1]).value_or(0);
  const std::int64_t total = parse_integer(parts[0]).value_or(0) * 60 + minutes;
  if (minutes >= 60 || total > minutes_per_day) return std::nullopt;
  return static_cast<int>(total);
}

Result<Window> parse_window(std::string_view text) {
  const auto ends = split(text, '-');
  const auto opens = parse_clock(ends.front());
  const auto closes = parse_clock(ends.back());
  if (ends.size() != 2 || !opens || !closes || *opens == minutes_per_day) {
    return fail_field("window", quote(text) + " is not two times of day",
                      "write it as \"22:00-06:00\", from 00:00 up to 24:00");
  }
  if (*opens == *closes) {
    return fail_field("window", quote(text) + " closes as it opens",
                      "give two different times, or leave it out for whole days");
  }
  return Window{*opens, *closes > *opens ? *closes : *closes + minutes_per_day};
}

std::optional<std::size_t> parse_day(std::string_view text) {
  const std::string word = to_lower(trim(text));
  for (std::size_t day = 0; day < day_names.size(); ++day) {
    if (word.size() >= 3 && day_names[day].starts_with(word)) return day;
  }
  return std::nullopt;
}

Result<Days> parse_days(const std::vector<std::string>& entries) {
  Days days;
  if (entries.empty()) return days.set();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto ends = split(entries[i], '-');
    const auto first = parse_day(ends.front());
    const auto last = parse_day(ends.back());
    if (ends.size() > 2 || !first || !last) {
      return fail_field(formatted("days[{}]", i), quote(entries[i]) + " is not a day of the week",
                        "write days and ranges, as in [mon-thu, sun]");
    }
    for (std::size_t day = *first; day != *last; day = (day + 1) % days.size()) days.set(day);
    days.set(*last);
  }
  return days;
}

/// Abseil opens as a file whatever it is given, so only what looks like an IANA name may pass.
bool is_zone_name(std::string_view name) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_allowed = [&](char c) {
    return is_capital(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
           std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  return !name.empty() && is_capital(name[0]) && std::ranges::all_of(name, is_allowed);
}

Result<absl::TimeZone> load_zone(const std::string& name) {
  absl::TimeZone zone;
  if (is_zone_name(name) && absl::LoadTimeZone(name, &zone)) return zone;
  return fail_field("timeZone", quote(name) + " is not a time zone that this machine knows",
                    "give a name such as Asia/Taipei or UTC; the tzdata package has them");
}

/// Abseil takes a TZ that is a rule, such as CST-8, for UTC. The C library does not.
Result<absl::TimeZone> local_zone() {
  const absl::TimeZone zone = absl::LocalTimeZone();
  if (zone != absl::UTCTimeZone()) return zone;
  for (const std::time_t winter_or_summer : {1'767'225'600, 1'782'864'000}) {
    std::tm local{};
    if (::localtime_r(&winter_or_summer, &local) != nullptr && local.tm_gmtoff != 0) {
      return fail_field("timeZone", "it is not given, and the server's TZ is not a zone's name",
                        "give a name such as Asia/Taipei");
    }
  }
  return zone;
}

}  // namespace

struct OpeningHours::Rule {
  Window window;
  Days days;
  absl::TimeZone zone;

  struct Opening {
    TimePoint opens;
    TimePoint closes;
  };

  /// When the wall clock first shows that time or a later one. So a skipped time means the moment
  /// of the change, a repeated one its first turn, and openings never overlap.
  [[nodiscard]] TimePoint moment_of(absl::CivilDay day, int minutes) const {
    return TimePoint(
        Duration(absl::ToUnixMillis(absl::FromCivil(absl::CivilMinute(day) + minutes, zone))));
  }

  /// The opening that `time` is in, or else the next, with those that follow it without a break.
  [[nodiscard]] std::optional<Opening> opening_from(TimePoint time) const {
    constexpr int days_ahead = 22;  // A weekly window may fall into a gap, and so miss a week.
    const absl::CivilDay today =
        absl::ToCivilDay(absl::FromUnixMillis(time.time_since_epoch().count()), zone);
    std::optional<Opening> found;
    for (absl::CivilDay day = today - 1; day < today + days_ahead; ++day) {
      if (!days[static_cast<std::size_t>(absl::GetWeekday(day))]) continue;
      const Opening next{moment_of(day, window.opens), moment_of(day, window.closes)};
      if (next.closes <= time || next.closes == next.opens) continue;
      if (found && next.opens > found->closes) break;
      found = Opening{found ? found->opens : next.opens, next.closes};
    }
    return found;
  }
};

Result<OpeningHours> OpeningHours::of(const QueueConfig& queue) {
  OpeningHours hours;
  if (!queue.window && queue.days.empty() && !queue.time_zone) return hours;
  Rule rule;
  if (queue.window) rule.window = TRY(parse_window(*queue.window));
  rule.days = TRY(parse_days(queue.days));
  rule.zone = TRY(queue.time_zone ? load_zone(*queue.time_zone) : local_zone());
  if (!rule.days.all() || rule.window.closes - rule.window.opens < minutes_per_day) {
    hours.rule_ = std::make_shared<const Rule>(rule);
  }
  return hours;
}

bool OpeningHours::is_open(TimePoint time) const {
  if (!rule_) return true;
  const auto opening = rule_->opening_from(time);
  return opening && opening->opens <= time;
}

std::optional<TimePoint> OpeningHours::next_change(TimePoint time) const {
  const auto opening = rule_ ? rule_->opening_from(time) : std::nullopt;
  if (!opening) return std::nullopt;
  return opening->opens > time ? opening->opens : opening->closes;
}

}  // namespace drover
