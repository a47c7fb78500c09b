#include "protocol/marks.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace drover::protocol {
namespace {

constexpr std::size_t widest_number = 10;

std::string value_of(Mark mark, std::size_t number, const MarkValues& values) {
  switch (mark) {
    case Mark::host: return number < values.hosts.size() ? values.hosts[number] : "";
    case Mark::hosts: return join(values.hosts, ",");
    case Mark::host_count: return std::to_string(values.hosts.size());
    case Mark::restart: return std::to_string(values.restart);
    case Mark::attempt: return std::to_string(values.attempt);
    case Mark::earlier_attempts:
      return formatted("{:0{}}", values.attempt - 1,
                       std::clamp<std::size_t>(number, 1, widest_number));
  }
  return {};
}

}  // namespace

std::string make_mark(std::string_view token, Mark mark, std::size_t number) {
  return formatted("{}{}{}", token, number, static_cast<char>(mark));
}

std::string fill_marks(std::string_view text, std::string_view token, const MarkValues& values) {
  std::string filled;
  for (auto at = text.find(token); !token.empty() && at != std::string_view::npos;
       at = text.find(token)) {
    const std::size_t digits = at + token.size();
    const std::size_t letter = text.find_first_not_of("0123456789", digits);
    if (letter == std::string_view::npos) break;
    const auto number = parse_integer(text.substr(digits, letter - digits)).value_or(0);
    filled += text.substr(0, at);
    filled += value_of(static_cast<Mark>(text[letter]), static_cast<std::size_t>(number), values);
    text.remove_prefix(letter + 1);
  }
  return filled.append(text);
}

}  // namespace drover::protocol
