#include "model/money.h"

#include "base/text.h"

namespace drover {

Result<Money> parse_money(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  std::string_view digits = text.substr(is_negative ? 1 : 0);
  const auto point = digits.find('.');
  while (point != std::string_view::npos && digits.size() > point + 2 && digits.back() == '0') {
    digits.remove_suffix(1);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789.") != std::string_view::npos ||
      digits.rfind('.') != point || digits == ".") {
    return fail(ErrorCode::Invalid, quote(text) + " is not an amount",
                "write digits with at most a decimal point, such as 1044 or 0.25");
  }
  if (point != std::string_view::npos && digits.size() - point > 7) {
    return fail(ErrorCode::Invalid, quote(text) + " has more than six decimals", "round it");
  }
  const auto count = scale_decimal(digits, million);
  if (!count || *count > most_money.count) {
    return fail(
        ErrorCode::Invalid,
        formatted("{} is over the limit of {}", quote(text), format_money_briefly(most_money)),
        "give less");
  }
  return Money{is_negative ? -*count : *count};
}

std::string format_money(Money amount) {
  const std::int64_t size = std::abs(amount.count);
  return formatted("{}{}.{:06}", amount.count < 0 ? "-" : "", size / million, size % million);
}

std::string format_money_briefly(Money amount) {
  std::string text = format_money(amount);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

Value Codec<Money>::write(const Money& source) {
  return Value::of(format_money(source));
}

Result<> Codec<Money>::read(const Value& value, Money& target, const Place& place) {
  if (value.kind == Value::Kind::list || value.kind == Value::Kind::map) {
    return place.expected(value, "an amount, such as 58 or 0.25");
  }
  const Result<Money> amount = parse_money(value.text);
  if (!amount) return place.blame(value, amount.error());
  target = *amount;
  return {};
}

Value Codec<Money>::schema(Value& /*definitions*/) {
  return schema_of_type("string").add("x-kind", Value::of("money"));
}

Value Codec<Factor>::write(const Factor& source) {
  return Value::of(format_money_briefly({source.count}));
}

Result<> Codec<Factor>::read(const Value& value, Factor& target, const Place& place) {
  Money same;
  TRY(Codec<Money>::read(value, same, place));
  target.count = same.count;
  return {};
}

Value Codec<Factor>::schema(Value& /*definitions*/) {
  return schema_of_type("string").add("x-kind", Value::of("decimal"));
}

}  // namespace drover
