#include "model/host_list.h"

#include "base/text.h"
#include "model/limits.h"

namespace drover {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t most_digits = 18;

using Names = std::vector<std::string>;

Failure refuse_list(std::string_view list) {
  return fail(ErrorCode::Invalid, quote(list) + " is not a list of hosts",
              formatted("write it as n[1-3,7],login, with at most {} names", limits::nodes));
}

std::optional<std::int64_t> number_in(std::string_view text) {
  if (text.find_first_not_of(digits) != std::string_view::npos) return std::nullopt;
  return text.size() > most_digits ? std::nullopt : parse_integer(text);
}

/// "1-3,07"
std::optional<Names> expand_ranges(std::string_view ranges) {
  Names numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = number_in(ends[0]);
    const auto last = number_in(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last ||
        *last - *first + std::ssize(numbers) >= limits::nodes) {
      return std::nullopt;
    }
    for (std::int64_t number = *first; number <= *last; ++number) {
      numbers.push_back(formatted("{:0{}}", number, ends[0].size()));
    }
  }
  return numbers;
}

/// Takes one name, with its ranges, from the front of `rest`.
std::optional<Names> take_name(std::string_view& rest) {
  Names names{""};
  for (;;) {
    const std::string_view plain = rest.substr(0, rest.find_first_of("[], \t\n"));
    for (std::string& name : names) name += plain;
    rest.remove_prefix(plain.size());
    if (rest.starts_with(']')) return std::nullopt;
    if (!rest.starts_with('[')) return names;
    const auto close = rest.find(']');
    if (close == std::string_view::npos) return std::nullopt;
    const auto numbers = expand_ranges(rest.substr(1, close - 1));
    if (!numbers || names.size() * numbers->size() > limits::nodes) return std::nullopt;
    rest.remove_prefix(close + 1);
    for (const std::string& stem : std::exchange(names, {})) {
      for (const std::string& number : *numbers) names.push_back(stem + number);
    }
  }
}

/// Neighbours in a list that differ only in the number at their end.
struct Family {
  std::string_view stem;
  std::vector<std::pair<std::string_view, std::string_view>> ranges;

  void add(std::string_view number) {
    if (!ranges.empty()) {
      auto& [first, last] = ranges.back();
      if (number == formatted("{:0{}}", *number_in(last) + 1, first.size())) {
        last = number;
        return;
      }
    }
    ranges.emplace_back(number, number);
  }

  [[nodiscard]] std::string text() const {
    Names parts;
    parts.reserve(ranges.size());
    for (const auto& [first, last] : ranges) {
      parts.push_back(first == last ? std::string(first) : formatted("{}-{}", first, last));
    }
    const bool is_one =
        ranges.empty() || (ranges.size() == 1 && ranges[0].first == ranges[0].second);
    return is_one ? formatted("{}{}", stem, join(parts, ""))
                  : formatted("{}[{}]", stem, join(parts, ","));
  }
};

}  // namespace

Result<Names> expand_host_list(std::string_view list) {
  Names hosts;
  for (std::string_view rest = list; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1)) {
    const auto names = take_name(rest);
    if (!names || hosts.size() + names->size() > limits::nodes) return refuse_list(list);
    if (!names->front().empty()) hosts.insert(hosts.end(), names->begin(), names->end());
  }
  return hosts;
}

std::string compress_host_list(const Names& hosts) {
  std::vector<Family> families;
  for (const std::string_view host : hosts) {
    const std::string_view number = host.substr(host.find_last_not_of(digits) + 1);
    if (!number_in(number)) {
      families.push_back({host});
      continue;
    }
    const std::string_view stem = host.substr(0, host.size() - number.size());
    if (families.empty() || families.back().stem != stem || families.back().ranges.empty()) {
      families.push_back({stem});
    }
    families.back().add(number);
  }
  Names texts;
  texts.reserve(families.size());
  for (const Family& family : families) texts.push_back(family.text());
  return join(texts, ",");
}

Result<std::vector<std::int64_t>> expand_counts(std::string_view list) {
  std::vector<std::int64_t> counts;
  for (const std::string_view item : split(list, ',')) {
    const auto open = item.ends_with(')') ? item.find("(x") : std::string_view::npos;
    const auto count = number_in(item.substr(0, open));
    const auto repeats = open == std::string_view::npos
                             ? std::optional<std::int64_t>(1)
                             : number_in(item.substr(open + 2, item.size() - open - 3));
    if (!count || !repeats || *repeats + std::ssize(counts) > limits::nodes) {
      return fail(ErrorCode::Invalid, quote(list) + " is not a list of counts",
                  "write it as 4(x2),3");
    }
    counts.insert(counts.end(), static_cast<std::size_t>(*repeats), *count);
  }
  return counts;
}

std::string compress_counts(const std::vector<std::int64_t>& counts) {
  Names items;
  for (std::size_t first = 0, end = 0; first < counts.size(); first = end) {
    while (end < counts.size() && counts[end] == counts[first]) ++end;
    items.push_back(end - first == 1 ? std::to_string(counts[first])
                                     : formatted("{}(x{})", counts[first], end - first));
  }
  return join(items, ",");
}

}  // namespace drover
