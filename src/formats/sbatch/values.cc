#include "formats/sbatch/values.h"

#include <algorithm>

#include "base/text.h"
#include "model/signal_names.h"

namespace drover::formats::sbatch {
namespace {

constexpr auto npos = std::string_view::npos;

Failure malformed(std::string_view text, std::string_view what, std::string_view forms) {
  return fail(ErrorCode::Invalid, formatted("{} is not {}", quote(text), what),
              formatted("write it as {}", forms));
}

std::optional<std::int64_t> parse_up_to(std::string_view digits, std::int64_t most) {
  const auto number = digits.starts_with('-') ? std::nullopt : parse_integer(digits);
  return number <= most ? number : std::nullopt;
}

/// The sum of colon-separated fields, the first of which counts in `unit`.
std::optional<Duration> sum_of_fields(std::string_view fields, Duration unit) {
  constexpr std::int64_t largest_field = 10'000'000'000;
  Duration total{};
  for (const std::string_view field : split(fields, ':')) {
    const auto number = parse_up_to(field, largest_field);
    if (!number || unit < 1s) return std::nullopt;
    total += *number * unit;
    unit /= 60;
  }
  return total;
}

std::optional<Duration> read_time_limit(std::string_view text) {
  const auto dash = text.find('-');
  if (dash == npos) return sum_of_fields(text, std::ranges::count(text, ':') < 2 ? 1min : 60min);
  const auto days = parse_up_to(text.substr(0, dash), largest_count);
  const auto rest = sum_of_fields(text.substr(dash + 1), 1h);
  if (!days || !rest) return std::nullopt;
  return *days * 24h + *rest;
}

/// Adds "TYPE:COUNT", "TYPE" or "COUNT". A type may begin with a digit, as in "1g.5gb".
bool add_gpus(std::string_view text, GenericResources& resources) {
  const auto colon = text.rfind(':');
  const std::string_view last = colon == npos ? text : text.substr(colon + 1);
  const bool is_type = colon == npos && last.find_first_not_of("0123456789.-") != npos &&
                       last.find_first_of("$<{") == npos;
  const auto count = is_type ? 1 : parse_up_to(last, largest_count - resources.gpus);
  if (!count) return false;
  if (is_type || colon != npos) resources.gpu_types.emplace_back(text.substr(0, colon));
  resources.gpus += *count;
  return true;
}

bool add_gres(std::string_view item, GenericResources& resources) {
  if (item.starts_with("gres/") || item.starts_with("gres:")) item.remove_prefix(5);
  if (item == "gpu") return add_gpus("1", resources);
  if (item.starts_with("gpu:")) return add_gpus(item.substr(4), resources);
  if (item.empty() || item.starts_with("gpu=")) return false;
  resources.others.emplace_back(item);
  return true;
}

}  // namespace

Result<std::int64_t> parse_count(std::string_view text) {
  const auto count = parse_up_to(text, largest_count);
  if (count >= 1) return *count;
  return malformed(text, "a count", "a whole number from 1 to a million");
}

Result<Duration> parse_time_limit(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "-1" || word == "unlimited" || word == "infinite") return Duration::zero();
  const auto limit = read_time_limit(text);
  if (!limit) {
    return malformed(text, "a time limit",
                     "minutes (90), hours:minutes:seconds (1:30:00) or days-hours (2-12)");
  }
  if (*limit <= longest_duration) return std::chrono::ceil<std::chrono::minutes>(*limit);
  return fail(ErrorCode::Invalid, quote(text) + " is over 100 years", "write 0 for no limit");
}

Result<std::int64_t> parse_memory(std::string_view text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  std::string unit = to_lower(text.substr(digits.size()));
  if (unit.size() == 2 && unit.ends_with('b')) unit.pop_back();
  if (unit.empty()) unit = "m";
  const auto power = unit.size() == 1 ? std::string_view("kmgt").find(unit) : npos;
  if (power != npos) {
    const std::int64_t kibibytes_each = 1LL << (10 * power);
    const auto number = parse_up_to(digits, most_mebibytes * 1024 / kibibytes_each);
    if (number) return (*number * kibibytes_each + 1023) / 1024;
  }
  return malformed(text, "an amount of memory", "a whole number with K, M, G or T, such as 1536M");
}

Result<NodeRange> parse_nodes(std::string_view text) {
  NodeRange range{largest_count, 1};
  for (std::string_view item : split(text, ',')) {
    const auto colon = item.find(':');
    const bool step_is_valid = colon == npos || parse_count(item.substr(colon + 1));
    item = item.substr(0, colon);
    const auto dash = item.find('-');
    const auto least = dash == 0 ? 1 : parse_up_to(item.substr(0, dash), largest_count);
    const auto most = dash == npos ? least : parse_up_to(item.substr(dash + 1), largest_count);
    if (!step_is_valid || least < 1 || most < least) {
      return malformed(text, "a number of nodes", "1, or as a range such as 2-4");
    }
    range = {std::min(range.least, *least), std::max(range.most, *most)};
  }
  return range;
}

Result<GenericResources> parse_gpus(std::string_view text) {
  GenericResources resources;
  for (const std::string_view item : split(text, ',')) {
    if (!add_gpus(item, resources)) return malformed(text, "a number of GPUs", "2 or a100:2");
  }
  return resources;
}

Result<GenericResources> parse_gres(std::string_view text) {
  GenericResources resources;
  if (text.empty() || to_lower(text) == "none") return resources;
  for (const std::string_view item : split(text, ',')) {
    if (!add_gres(item, resources)) {
      return malformed(text, "a list of resources", "gpu:2 or gpu:a100:2");
    }
  }
  return resources;
}

Result<GenericResources> parse_tres(std::string_view text) {
  GenericResources resources;
  for (const std::string_view given : split(text, ',')) {
    std::string item(given);
    std::ranges::replace(item, '=', ':');
    if (item.starts_with("cpu:")) {
      resources.cpus = TRY(parse_count(item.substr(4)));
    } else if (!add_gres(item, resources)) {
      return malformed(text, "a list of resources", "cpu=4,gres/gpu=1");
    }
  }
  return resources;
}

Result<TimeLimitSignal> parse_time_limit_signal(std::string_view text) {
  constexpr std::int64_t most_seconds = 65535;
  const auto colon = text.find(':');
  const std::string letters = to_lower(text.substr(0, colon == npos ? 0 : colon));
  const auto parts = split(text.substr(colon + 1), '@');
  const auto seconds = parts.size() == 1 ? 60 : parse_up_to(parts[1], most_seconds);
  if (letters.find_first_not_of("rb") != npos || parts.size() > 2 || !seconds) {
    return malformed(text, "a signal and a time", "USR1@90, or B:USR1@90 for the script itself");
  }
  const int number = TRY(parse_signal(parts[0]));
  return TimeLimitSignal{signal_name(number), *seconds * 1s,
                         letters.find('b') == npos ? SignalTarget::steps : SignalTarget::command};
}

Result<Licenses> parse_licenses(std::string_view text) {
  if (text.find('|') != std::string_view::npos) {
    return fail(ErrorCode::Unsupported, "this version cannot choose among licences",
                "name those that the job needs, with commas between them");
  }
  Licenses licenses;
  for (const std::string_view entry : split(text, ',')) {
    if (entry.empty()) continue;
    const auto separator = entry.find_first_of(":=*");
    if (separator == 0) {
      return fail(ErrorCode::Invalid, quote(entry) + " names no licence", "write it as fluent:2");
    }
    licenses[std::string(entry.substr(0, separator))] +=
        separator == std::string_view::npos ? 1 : TRY(parse_count(entry.substr(separator + 1)));
  }
  return licenses;
}

}  // namespace drover::formats::sbatch
