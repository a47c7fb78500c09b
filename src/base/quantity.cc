#include "base/quantity.h"

#include <array>

#include "base/text.h"

namespace drover {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

// Largest first, so that formatting finds the shortest exact form.
constexpr std::array<Unit, 12> units{{{"Pi", 1LL << 50},
                                      {"P", 1'000'000'000'000'000},
                                      {"Ti", 1LL << 40},
                                      {"T", 1'000'000'000'000},
                                      {"Gi", 1LL << 30},
                                      {"G", 1'000'000'000},
                                      {"Mi", 1LL << 20},
                                      {"M", 1'000'000},
                                      {"Ki", 1LL << 10},
                                      {"k", 1000},
                                      {"K", 1000},
                                      {"B", 1}}};

constexpr std::int64_t largest_size = 1LL << 60;
constexpr Milli largest_count = whole(1'000'000);

}  // namespace

std::optional<std::int64_t> scale_decimal(std::string_view decimal, std::int64_t factor) {
  constexpr std::size_t most_characters = 20;
  if (decimal.size() > most_characters || decimal.empty() || decimal == ".") return std::nullopt;
  __int128 digits = 0;
  __int128 divisor = 1;
  bool after_point = false;
  for (const char c : decimal) {
    if (c == '.' && !after_point) {
      after_point = true;
    } else if (c >= '0' && c <= '9') {
      digits = digits * 10 + (c - '0');
      if (after_point) divisor *= 10;
    } else {
      return std::nullopt;
    }
  }
  const __int128 scaled = (digits * factor + divisor - 1) / divisor;
  if (scaled > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(scaled);
}

Result<Milli> parse_milli(std::string_view text) {
  text = trim(text);
  const auto count = text.ends_with('m') ? scale_decimal(text.substr(0, text.size() - 1), 1)
                                         : scale_decimal(text, 1000);
  if (!count || *count > largest_count.count) {
    return fail(ErrorCode::Invalid,
                formatted("{} is not an amount between 0 and a million", quote(text)),
                "write it as 2, 0.5 or 500m");
  }
  return Milli{*count};
}

std::string format_milli(Milli amount) {
  std::string text = formatted("{}.{:03}", amount.count / 1000, amount.count % 1000);
  while (text.ends_with('0')) text.pop_back();
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Result<Bytes> parse_bytes(std::string_view text) {
  text = trim(text);
  const auto number = text.substr(0, text.find_first_not_of(".0123456789"));
  auto name = trim(text.substr(number.size()));
  if (name.empty() && !number.empty()) {
    return fail(ErrorCode::Invalid, formatted("{} has no unit", quote(text)),
                formatted("write {0}Mi or {0}Gi", text));
  }
  if (name.size() > 1 && name.ends_with('B')) name.remove_suffix(1);
  for (const Unit& unit : units) {
    if (unit.name != name) continue;
    const auto size = scale_decimal(number, unit.size);
    if (size && *size <= largest_size) return Bytes{*size};
  }
  return fail(ErrorCode::Invalid, formatted("{} is not a size", quote(text)),
              "write it as 512Mi or 16Gi (binary), or 16G (decimal)");
}

std::string format_bytes(Bytes size) {
  for (const Unit& unit : units) {
    if (size.count >= unit.size && size.count % unit.size == 0) {
      return formatted("{}{}", size.count / unit.size, unit.name);
    }
  }
  return formatted("{}B", size.count);
}

std::string format_bytes_roughly(Bytes size) {
  for (const Unit& unit : units) {
    if (!unit.name.ends_with('i') || size.count < unit.size) continue;
    if (size.count % unit.size == 0) return formatted("{}{}", size.count / unit.size, unit.name);
    return formatted("{:.1f}{}", static_cast<double>(size.count) / static_cast<double>(unit.size),
                     unit.name);
  }
  return formatted("{}B", size.count);
}

}  // namespace drover
