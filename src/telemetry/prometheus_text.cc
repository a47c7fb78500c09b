#include "telemetry/prometheus_text.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace drover::telemetry {
namespace {

constexpr std::size_t longest_line = 16384;
constexpr std::size_t most_labels = 64;
constexpr std::string_view blanks = " \t";

bool is_of_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == ':';
}

/// Each of these takes something from the front of `rest`.
std::string_view take_front(std::string_view& rest, std::size_t length) {
  const std::string_view front = rest.substr(0, length);
  rest.remove_prefix(front.size());
  return front;
}

bool take_mark(std::string_view& rest, char mark) {
  take_front(rest, rest.find_first_not_of(blanks));
  if (!rest.starts_with(mark)) return false;
  rest.remove_prefix(1);
  return true;
}

std::string_view take_name(std::string_view& rest) {
  take_front(rest, rest.find_first_not_of(blanks));
  const auto length = std::ranges::find_if_not(rest, is_of_name) - rest.begin();
  return take_front(rest, static_cast<std::size_t>(length));
}

std::string_view take_word(std::string_view& rest) {
  take_front(rest, rest.find_first_not_of(blanks));
  return take_front(rest, rest.find_first_of(blanks));
}

bool take_labels(std::string_view& rest, PageLine& line) {
  while (!take_mark(rest, '}')) {
    const std::string_view name = take_name(rest);
    if (name.empty() || !take_mark(rest, '=') || !take_mark(rest, '"')) return false;
    std::size_t end = 0;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2U : 1U;
    if (end >= rest.size() || line.labels.size() == most_labels) return false;
    line.labels.emplace_back(name, take_front(rest, end));
    rest.remove_prefix(1);
    if (!take_mark(rest, ',')) return take_mark(rest, '}');
  }
  return true;
}

bool read_line(std::string_view rest, PageLine& line) {
  if (rest.size() > longest_line) return false;
  line.labels.clear();
  line.name = take_name(rest);
  if (line.name.empty() || (line.name[0] >= '0' && line.name[0] <= '9')) return false;
  const bool is_apart = rest.find_first_of(blanks) == 0;
  if (take_mark(rest, '{') ? !take_labels(rest, line) : !is_apart) return false;
  if (!read_prometheus_number(take_word(rest), line.value)) return false;
  if (take_mark(rest, '#') || rest.empty()) return true;
  double timestamp = 0;
  return read_prometheus_number(take_word(rest), timestamp) &&
         (take_mark(rest, '#') || rest.empty());
}

}  // namespace

std::string PageLine::label(std::string_view wanted) const {
  const auto found = std::ranges::find(labels, wanted, &decltype(labels)::value_type::first);
  if (found == labels.end()) return {};
  std::string text;
  bool is_escaped = false;
  for (const char c : found->second) {
    const bool was_escaped = std::exchange(is_escaped, c == '\\' && !is_escaped);
    if (!is_escaped) text += was_escaped && c == 'n' ? '\n' : c;
  }
  return text;
}

bool read_prometheus_number(std::string_view text, double& number) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const begin = std::to_address(text.begin());
  const char* const end = begin + text.size();
  const auto [reached, error] = std::from_chars(begin, end, number);
  return error == std::errc() && reached == end;
}

BadLines read_prometheus_text(std::string_view page,
                              const std::function<void(const PageLine&)>& take) {
  BadLines bad;
  PageLine line;
  for (std::size_t number = 1; !page.empty(); ++number) {
    const std::string_view text = trim(take_front(page, page.find('\n')));
    take_front(page, 1);
    if (text.empty() || text.starts_with('#')) continue;
    if (read_line(text, line)) {
      take(line);
    } else {
      if (bad.count == 0) bad.first = number;
      ++bad.count;
    }
  }
  return bad;
}

}  // namespace drover::telemetry
