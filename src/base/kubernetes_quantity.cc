#include "base/kubernetes_quantity.h"

#include <algorithm>

#include "base/text.h"

namespace drover {
namespace {

using Wide = __int128;

constexpr Wide largest = Wide{1} << 60;
constexpr Wide widest = Wide{1} << 126;

struct Scale {
  std::int64_t tens = 0;
  int bits = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const auto step = std::string_view("num_kMGTPE").find(suffix[0]);
    if (step == std::string_view::npos || suffix == "_") return std::nullopt;
    return Scale{.tens = 3 * static_cast<int>(step) - 9};
  }
  if (suffix.size() == 2 && suffix[1] == 'i') {
    const auto step = std::string_view("KMGTPE").find(suffix[0]);
    if (step == std::string_view::npos) return std::nullopt;
    return Scale{.bits = 10 * (static_cast<int>(step) + 1)};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  const auto exponent = parse_integer(suffix.substr(suffix[1] == '+' ? 2 : 1));
  if (!exponent) return std::nullopt;
  return Scale{.tens = std::clamp<std::int64_t>(*exponent, -100, 100)};
}

}  // namespace

std::optional<std::int64_t> parse_kubernetes_quantity(std::string_view text, std::int64_t factor) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of(".0123456789"));
  auto scale = scale_of(text.substr(number.size()));
  const auto points = std::ranges::count(number, '.');
  if (!scale || points > 1 || std::ssize(number) == points) return std::nullopt;

  Wide amount = 0;
  bool is_fraction = false;
  for (const char c : number) {
    is_fraction = is_fraction || c == '.';
    if (c == '.') continue;
    if (amount > widest / 10) return std::nullopt;
    amount = amount * 10 + (c - '0');
    if (is_fraction) --scale->tens;
  }
  const Wide multiplier = Wide{factor} << scale->bits;
  if (amount > widest / multiplier) return std::nullopt;
  amount *= multiplier;
  for (; scale->tens < 0; ++scale->tens) amount = amount / 10 + (amount % 10 == 0 ? 0 : 1);
  for (; scale->tens > 0 && amount <= largest; --scale->tens) amount *= 10;
  if (amount > largest) return std::nullopt;
  return static_cast<std::int64_t>(amount);
}

}  // namespace drover
