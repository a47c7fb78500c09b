#include "model/array.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover {
namespace {

constexpr auto forms = "write it as 1-100, 0-15:4 or 1,5,7, and add %10 to run ten at once";

/// Removes `mark` and the number after it from the end of `text`; `absent` if there is no mark.
std::optional<std::int64_t> take_suffix(std::string_view& text, char mark, std::int64_t absent) {
  const auto at = text.find(mark);
  if (at == std::string_view::npos) return absent;
  const auto number = parse_integer(trim(text.substr(at + 1)));
  text = text.substr(0, at);
  return number >= 0 ? number : std::nullopt;
}

std::string_view without_brackets(std::string_view text) {
  text = trim(text);
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

Result<> expand(std::string_view range, std::vector<std::int64_t>& indexes) {
  const std::string shown = quote(range);
  const auto step = take_suffix(range, ':', 1);
  auto last = take_suffix(range, '-', -1);
  const auto first = parse_integer(trim(range));
  if (!first || !last || step < 1) {
    return fail(ErrorCode::Invalid, shown + " is not a range of indexes", forms);
  }
  if (last == -1) last = first;
  if (last < first) {
    return fail(ErrorCode::Invalid, shown + " runs backwards", "put the smaller index first");
  }
  const std::int64_t steps = (*last - *first) / *step;
  if (steps >= limits::array_length - std::ssize(indexes) || last > limits::array_index) {
    return fail(ErrorCode::TooLarge,
                formatted("an array has at most {} runs, with indexes up to {}",
                          limits::array_length, limits::array_index),
                "split it into several arrays, or do more in each run");
  }
  for (std::int64_t i = 0; i <= steps; ++i) indexes.push_back(*first + i * *step);
  return {};
}

}  // namespace

Result<Array> Array::parse(std::string_view text) {
  std::string_view ranges = without_brackets(text);
  const auto parallel = take_suffix(ranges, '%', 0);
  if (!parallel) return fail(ErrorCode::Invalid, quote(text) + " has no count after its %", forms);

  // A sweep's is read with each look at it, and need not be spelled out.
  if (const auto ends = split(ranges, '-'); ends.size() == 2) {
    const std::int64_t first = parse_integer(ends[0]).value_or(-1);
    const std::int64_t last = parse_integer(ends[1]).value_or(-1);
    if (first >= 0 && first <= last && last <= limits::array_index &&
        last - first < limits::array_length) {
      return range(first, last, parallel > 0 ? parallel : std::nullopt);
    }
  }

  std::vector<std::int64_t> indexes;
  for (const auto part : split(without_brackets(ranges), ',')) TRY(expand(part, indexes));
  if (!std::ranges::is_sorted(indexes)) std::ranges::sort(indexes);
  indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());

  Array array;
  if (parallel > 0) array.parallel_ = parallel;  // As under Slurm, %0 is no limit.
  for (const std::int64_t index : indexes) array.append(index);
  return array;
}

Array Array::range(std::int64_t first, std::int64_t last, std::optional<std::int64_t> parallel) {
  Array array;
  array.spans_.push_back({0, first, 1, last - first + 1});
  array.parallel_ = parallel;
  return array;
}

void Array::append(std::int64_t index) {
  if (!spans_.empty()) {
    Span& span = spans_.back();
    if (span.count == 1) span.step = index - span.first;
    if (index == span.first + span.count * span.step) {
      ++span.count;
      return;
    }
  }
  spans_.push_back({size(), index, 1, 1});
}

std::string Array::text() const {
  std::vector<std::string> ranges;
  for (const Span& span : spans_) {
    std::string range = std::to_string(span.first);
    const bool pair = span.count == 2 && span.step > 1;
    if (span.count > 1) {
      range += formatted("{}{}", pair ? ',' : '-', span.first + (span.count - 1) * span.step);
    }
    if (span.step > 1 && !pair) range += formatted(":{}", span.step);
    ranges.push_back(std::move(range));
  }
  return join(ranges, ",") + (parallel_ ? formatted("%{}", *parallel_) : "");
}

std::int64_t Array::size() const {
  return spans_.empty() ? 0 : spans_.back().first_position + spans_.back().count;
}

std::int64_t Array::index_at(std::int64_t position) const {
  const Span& span =
      *std::prev(std::ranges::upper_bound(spans_, position, {}, &Span::first_position));
  return span.first + (position - span.first_position) * span.step;
}

std::optional<std::int64_t> Array::position_of(std::int64_t index) const {
  const auto after = std::ranges::upper_bound(spans_, index, {}, &Span::first);
  if (after == spans_.begin()) return std::nullopt;
  const Span& span = *std::prev(after);
  const std::int64_t offset = index - span.first;
  if (offset % span.step != 0 || offset / span.step >= span.count) return std::nullopt;
  return span.first_position + offset / span.step;
}

std::int64_t Array::step() const {
  return spans_.size() == 1 ? spans_[0].step : 1;
}

Value Codec<Array>::write(const Array& source) {
  return Value::of(source.text());
}

Result<> Codec<Array>::read(const Value& value, Array& target, const Place& place) {
  std::string text = value.text;
  if (value.kind == Value::Kind::list) {  // YAML reads `array: [0-4]` as a list.
    std::vector<std::string> ranges;
    TRY(Codec<decltype(ranges)>::read(value, ranges, place));
    text = join(ranges, ",");
  }
  auto array = Array::parse(text);
  if (!array) return place.blame(value, array.error());
  target = std::move(*array);
  return {};
}

Value Codec<Array>::schema(Value& /*definitions*/) {
  return schema_of_type("string").add("x-kind", Value::of("indexes"));
}

}  // namespace drover
