#include "engines/slurm/fields.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"

namespace drover::engines::slurm {
namespace {

constexpr std::int64_t largest_count = UINT32_MAX;
constexpr std::int64_t most_gpus = 1'000'000;
constexpr std::int64_t most_memory = std::int64_t{1} << 56;
constexpr std::int64_t last_second = 253'402'300'799;  // Of the year 9999.

Failure unreadable(std::string_view field) {
  return fail(ErrorCode::Invalid, "cannot read " + quote(field));
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

/// Such as N/A or Partition_Limit.
bool is_word(std::string_view text) {
  return text.find_first_of("0123456789") == std::string_view::npos;
}

/// "400M" or "1.50K", in steps of 1024. A bare number counts `unit` each.
Result<std::int64_t> read_amount(std::string_view text, std::int64_t unit, std::int64_t most) {
  const auto step =
      text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  if (step != std::string_view::npos) {
    unit = std::int64_t{1} << (10 * (step + 1));
    text.remove_suffix(1);
  }
  const auto amount = scale_decimal(text, unit);
  if (!amount || *amount < 0 || *amount > most) return unreadable(text);
  return *amount;
}

/// Such as (S:0-1) and (IDX:0,2), which have commas and colons of their own.
std::string without_remarks(std::string_view text) {
  std::string rest;
  bool is_inside = false;
  for (const char c : text) {
    if (c == '(' || c == ')') {
      is_inside = c == '(';
    } else if (!is_inside) {
      rest += c == '=' ? ':' : c;
    }
  }
  return rest;
}

}  // namespace

std::string new_delimiter() {
  return formatted("~{}~", to_hex(random_bytes(6)));
}

std::string long_format(std::span<const std::string_view> names, std::string_view delimiter) {
  std::vector<std::string> fields;
  fields.reserve(names.size());
  for (const std::string_view name : names) fields.push_back(formatted("{}:0{}", name, delimiter));
  return join(fields, ",");
}

Result<std::vector<Row>> split_rows(std::string_view command, std::string_view text,
                                    std::string_view delimiter, std::size_t width) {
  std::vector<std::string_view> pieces;
  std::string_view rest = text;
  for (auto at = rest.find(delimiter); at != std::string_view::npos; at = rest.find(delimiter)) {
    pieces.push_back(rest.substr(0, at));
    rest.remove_prefix(at + delimiter.size());
  }
  if (pieces.empty() && trim(rest).empty()) return std::vector<Row>{};
  if (pieces.empty()) return unreadable_output(command, text);
  if (!rest.starts_with('\n') || !trim(rest).empty()) {
    return fail(ErrorCode::Unavailable, formatted("the output of {} is cut off", command));
  }
  pieces.push_back(rest);

  // A row's line break comes after its last delimiter, so it begins the next row's first piece.
  const auto follows_row = [](std::string_view piece) { return piece.starts_with('\n'); };
  const auto length = static_cast<std::ptrdiff_t>(width);
  std::vector<Row> rows;
  for (auto first = pieces.begin(); first + 1 != pieces.end();) {
    const bool is_whole = pieces.end() - first > length && follows_row(first[length]);
    Row& row = rows.emplace_back(first, first + (is_whole ? length : 1));
    row[0].remove_prefix(row[0].rfind('\n') + 1);
    first = is_whole ? first + length : std::find_if(first + 1, pieces.end(), follows_row);
  }
  return rows;
}

Failure unreadable_output(std::string_view command, std::string_view text) {
  return fail(ErrorCode::Unavailable,
              formatted("cannot read the output of {}, which begins {}", command, quote(text)),
              "Drover needs Slurm 22.05 or later, and commands that no wrapper alters");
}

std::string text_or_none(std::string_view field) {
  return field == "(null)" || field == "N/A" || field == "n/a" ? "" : std::string(field);
}

Result<std::int64_t> read_count(std::string_view field) {
  const auto number = parse_integer(field);
  if (!number || *number < 0 || *number > largest_count) return unreadable(field);
  return *number;
}

Result<std::optional<TimePoint>> read_moment(std::string_view field) {
  if (is_word(field)) return std::nullopt;
  const auto seconds = parse_integer(field);
  if (!seconds || *seconds < 0 || *seconds > last_second) return unreadable(field);
  return TimePoint(std::chrono::seconds(*seconds));
}

Result<std::optional<Duration>> read_limit(std::string_view field) {
  if (is_word(field)) return std::nullopt;
  const auto halves = split(field, '-');
  const auto clock = split(halves.back(), ':');
  if (halves.size() > 2 || clock.size() <= halves.size() || clock.size() > 3) {
    return unreadable(field);
  }
  std::int64_t seconds = 0;
  for (const std::string_view part : clock) seconds = seconds * 60 + TRY(read_count(part));
  if (halves.size() == 2) seconds += TRY(read_count(halves[0])) * 86'400;
  // Slurm gives a year to a job that has no limit, once it has planned with it.
  if (std::chrono::seconds(seconds) >= std::chrono::days(365)) return std::nullopt;
  return Duration(std::chrono::seconds(seconds));
}

Result<Trackables> read_trackables(std::string_view field) {
  Trackables found;
  const std::string list = text_or_none(field);
  if (list.empty()) return found;
  Milli typed_gpus;
  for (const std::string_view item : split(list, ',')) {
    const auto equals = item.rfind('=');
    if (equals == std::string_view::npos) return unreadable(field);
    const std::string_view name = item.substr(0, equals);
    const std::string_view amount = item.substr(equals + 1);
    if (name == "cpu") {
      found.resources.cpus = whole(TRY(read_amount(amount, 1, largest_count)));
    } else if (name == "mem") {
      found.resources.memory = {TRY(read_amount(amount, mebibytes(1).count, most_memory))};
    } else if (name == "node") {
      found.nodes = TRY(read_amount(amount, 1, largest_count));
    } else if (name == "gres/gpu") {
      found.resources.gpus = whole(TRY(read_amount(amount, 1, most_gpus)));
      found.has_all_gpus = true;
    } else if (name.starts_with("gres/gpu:")) {
      typed_gpus += whole(TRY(read_amount(amount, 1, most_gpus)));
    }
  }
  if (!found.has_all_gpus) found.resources.gpus = typed_gpus;
  return found;
}

Result<std::vector<GpuCount>> read_gpus(std::string_view field) {
  std::vector<GpuCount> gpus;
  const std::string list = without_remarks(field);
  for (std::string_view item : split(list, ',')) {
    if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(5);
    auto parts = split(item, ':');
    if (parts[0] != "gpu") continue;
    std::erase(parts, "no_consume");
    GpuCount gpu{.count = 1};
    // A type may begin with a digit too, as 1g.5gb does.
    if (starts_with_digit(parts.back()) && (parts.size() > 2 || parse_integer(parts.back()))) {
      gpu.count = TRY(read_amount(parts.back(), 1, most_gpus));
      parts.pop_back();
    }
    if (parts.size() > 1) gpu.type = parts[1];
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

Result<std::int64_t> count_gpus(std::string_view field) {
  std::int64_t count = 0;
  const std::vector<GpuCount> gpus = TRY(read_gpus(field));
  for (const GpuCount& gpu : gpus) count += gpu.count;
  if (count > most_gpus) return unreadable(field);
  return count;
}

}  // namespace drover::engines::slurm
