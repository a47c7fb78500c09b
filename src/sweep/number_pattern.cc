#include "sweep/number_pattern.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace drover::sweep {
namespace {

constexpr std::size_t longest_pattern = 100;
constexpr std::size_t longest_number = 400;
constexpr int largest_exponent = 400;

/// 0.DIGITS times ten to the power of `point`. The digits neither begin nor end with a zero.
struct Decimal {
  bool is_negative = false;
  std::string digits;
  int point = 0;

  void drop_last_zeros() { digits.erase(digits.find_last_not_of('0') + 1); }

  void keep_digits(int count) {
    if (count >= std::ssize(digits)) return;
    if (count < 0) return digits.clear();
    const auto kept = static_cast<std::size_t>(count);
    const bool is_odd = kept > 0 && (digits[kept - 1] - '0') % 2 == 1;
    const bool is_tie = digits[kept] == '5' && digits.size() == kept + 1;
    const bool goes_up = is_tie ? is_odd : digits[kept] >= '5';
    digits.resize(kept);
    if (!goes_up) return drop_last_zeros();
    digits.erase(digits.find_last_not_of('9') + 1);
    if (digits.empty()) {
      digits = "0";
      ++point;
    }
    ++digits.back();
  }

  [[nodiscard]] char digit_at(int position) const {
    const bool is_there = position >= 0 && position < std::ssize(digits);
    return is_there ? digits[static_cast<std::size_t>(position)] : '0';
  }
};

std::string_view take_all_of(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_minus_or_plus(std::string_view& text) {
  return !take(text, '+') && take(text, '-');
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  if (text.size() > longest_number) return std::nullopt;
  Decimal number{take_minus_or_plus(text)};
  number.digits = take_all_of(text, digits);
  number.point = static_cast<int>(number.digits.size());
  if (take(text, '.')) number.digits += take_all_of(text, digits);
  if (number.digits.empty()) return std::nullopt;
  if (take(text, 'e') || take(text, 'E')) {
    const bool is_negative = take_minus_or_plus(text);
    const auto exponent = parse_integer(take_all_of(text, digits));
    if (!exponent || *exponent > largest_exponent) return std::nullopt;
    number.point += static_cast<int>(is_negative ? -*exponent : *exponent);
  }
  if (!text.empty()) return std::nullopt;
  const std::size_t zeros = std::min(number.digits.find_first_not_of('0'), number.digits.size());
  number.digits.erase(0, zeros);
  number.point -= static_cast<int>(zeros);
  number.drop_last_zeros();
  return number;
}

Failure refuse(std::string why) {
  return fail(ErrorCode::Invalid, std::move(why),
              "0 is a digit and # an optional one, as in \"0.00##\" or \"0.000E0\"");
}

}  // namespace

bool is_decimal(std::string_view text) {
  return parse_decimal(text).has_value();
}

Result<NumberPattern> NumberPattern::parse(std::string_view text) {
  if (text.size() > longest_pattern) return refuse("is too long");
  NumberPattern pattern;
  pattern.prefix_ = TRY(pattern.read_literal(text));
  TRY(pattern.read_digits(text));
  TRY(pattern.read_exponent(text));
  pattern.suffix_ = TRY(pattern.read_literal(text));
  if (!text.empty()) return refuse(formatted("has {} out of place", quote(text.substr(0, 1))));
  return pattern;
}

Result<std::string> NumberPattern::read_literal(std::string_view& text) {
  std::string literal;
  bool is_quoted = false;
  while (!text.empty() && (is_quoted || text.find_first_of("0#.,") != 0)) {
    const char letter = text[0];
    text.remove_prefix(1);
    if (letter == '\'' && !take(text, '\'')) {
      is_quoted = !is_quoted;
      continue;
    }
    if (letter == ';' && !is_quoted)
      return refuse("has a part after ;, which Drover does not take");
    is_percentage_ = is_percentage_ || (letter == '%' && !is_quoted);
    literal += letter;
  }
  if (is_quoted) return refuse("has a ' that is never closed");
  return literal;
}

Result<> NumberPattern::read_digits(std::string_view& text) {
  std::string whole(take_all_of(text, "0#,"));
  const bool has_point = take(text, '.');
  const std::string_view decimals = take_all_of(text, "0#");
  if (const auto comma = whole.rfind(','); comma != std::string::npos) {
    group_ = whole.size() - comma - 1;
    if (group_ < 3) return refuse("has a comma, which groups thousands and is no decimal mark");
    std::erase(whole, ',');
  }
  if (whole.empty() && decimals.empty()) return refuse("has no digit");
  if (whole.find("0#") != std::string::npos || decimals.find("#0") != std::string_view::npos) {
    return refuse("has a # between a 0 and the point");
  }
  least_whole_ = static_cast<int>(std::ranges::count(whole, '0'));
  least_decimals_ = static_cast<int>(std::ranges::count(decimals, '0'));
  most_decimals_ = static_cast<int>(decimals.size());
  keeps_point_ = has_point && decimals.empty();
  // As in Java, "#.##" is "0.##", and ".##" is ".0#".
  if (has_point && least_whole_ + least_decimals_ == 0) {
    (whole.empty() ? least_decimals_ : least_whole_) = 1;
  }
  const bool has_exponent = text.starts_with("E0") || text.starts_with("E+") ||
                            text.starts_with("e0") || text.starts_with("e+");
  if (has_exponent && (group_ > 0 || std::ssize(whole) > least_whole_)) {
    return refuse("has an exponent, so it can have only 0 before its point");
  }
  return {};
}

Result<> NumberPattern::read_exponent(std::string_view& text) {
  if (!text.starts_with('E') && !text.starts_with("e0") && !text.starts_with("e+")) return {};
  exponent_mark_ = text.substr(0, text.substr(1).starts_with('+') ? 2 : 1);
  text.remove_prefix(exponent_mark_.size());
  exponent_digits_ = take_all_of(text, "0").size();
  if (exponent_digits_ == 0) return refuse("has no 0 after its E");
  return {};
}

std::string NumberPattern::format(std::string_view number) const {
  std::optional<Decimal> parsed = parse_decimal(number);
  if (!parsed) return std::string(number);
  Decimal& value = *parsed;
  if (is_percentage_) value.point += 2;
  const bool has_exponent = !exponent_mark_.empty();
  value.keep_digits((has_exponent ? least_whole_ : value.point) + most_decimals_);
  if (value.digits.empty()) value = {};
  const int exponent = has_exponent && !value.digits.empty() ? value.point - least_whole_ : 0;
  value.point -= exponent;

  const int decimals =
      std::max(least_decimals_, static_cast<int>(value.digits.size()) - value.point);
  std::string text = (value.is_negative ? "-" : "") + prefix_;
  for (int left = std::max({value.point, least_whole_, decimals == 0 ? 1 : 0}); left > 0; --left) {
    text += value.digit_at(value.point - left);
    if (group_ > 0 && left > 1 && static_cast<std::size_t>(left - 1) % group_ == 0) text += ',';
  }
  if (decimals > 0 || keeps_point_) text += '.';
  for (int i = 0; i < decimals; ++i) text += value.digit_at(value.point + i);
  if (has_exponent) {
    text += exponent < 0 ? exponent_mark_.substr(0, 1) + '-' : exponent_mark_;
    text += formatted("{:0{}}", std::abs(exponent), exponent_digits_);
  }
  return text + suffix_;
}

}  // namespace drover::sweep
