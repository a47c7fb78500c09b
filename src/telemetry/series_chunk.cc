// A chunk is a count of axes, each a run of times and spans, and then lines to its end. A line is
// its name (empty for that of the line before), its label, its axis, and its values: the peaks,
// and then the totals unless they follow from those.

#include "telemetry/series_chunk.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>

namespace drover::telemetry {
namespace {

/// What the two low bits of a value's first number say that the rest of it is.
enum Form : std::uint8_t { repeats, whole_step, thousandths, bits };

constexpr double largest_exact = 1e15;

void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

/// So that small numbers of either sign are short.
std::uint64_t folded(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1U) ^ (number < 0 ? UINT64_MAX : 0);
}

std::int64_t unfolded(std::uint64_t number) {
  return static_cast<std::int64_t>((number >> 1U) ^ ((number & 1U) != 0 ? UINT64_MAX : 0));
}

void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    has_failed_ = true;
    return 0;
  }

  std::string_view take(std::uint64_t size) {
    has_failed_ = has_failed_ || size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view text() { return take(number()); }

 private:
  std::string_view rest_;
  bool has_failed_ = false;
};

bool is_whole(double value) {
  return std::abs(value) < largest_exact && value == std::trunc(value);
}

void put_value(std::string& out, double value, double before) {
  if (is_whole(value) && is_whole(before)) {
    return put_number(out, folded(static_cast<std::int64_t>(value - before)) << 2U | whole_step);
  }
  if (const double scaled = std::round(value * 1000); is_whole(scaled) && scaled / 1000 == value) {
    return put_number(out, folded(static_cast<std::int64_t>(scaled)) << 2U | thousandths);
  }
  put_number(out, bits);
  const auto word = std::bit_cast<std::uint64_t>(value);
  for (unsigned shift = 0; shift < 64; shift += 8) out += static_cast<char>(word >> shift);
}

void put_column(std::string& out, const std::vector<Point>& points, double Point::* column) {
  double before = 0;
  std::uint64_t same = 0;
  for (const Point& point : points) {
    if (point.*column == before) {
      ++same;
      continue;
    }
    if (same > 0) put_number(out, same << 2U | repeats);
    same = 0;
    put_value(out, point.*column, before);
    before = point.*column;
  }
  if (same > 0) put_number(out, same << 2U | repeats);
}

double read_bits(Reader& in) {
  std::uint64_t word = 0;
  unsigned shift = 0;
  for (const char byte : in.take(8)) {
    word |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return std::bit_cast<double>(word);
}

bool read_column(Reader& in, std::span<Point> points, double Point::* column) {
  double value = 0;
  while (!points.empty()) {
    const std::uint64_t head = in.number();
    const std::uint64_t rest = head >> 2U;
    std::uint64_t count = 1;
    switch (head & 3U) {
      case repeats: count = rest; break;
      case whole_step: value += static_cast<double>(unfolded(rest)); break;
      case thousandths: value = static_cast<double>(unfolded(rest)) / 1000; break;
      default: value = read_bits(in);
    }
    if (in.has_failed() || count > points.size() || !std::isfinite(value)) return false;
    for (Point& point : points.first(count)) point.*column = value;
    points = points.subspan(count);
  }
  return true;
}

/// Readings come at a steady pace, so each time is given by how far it is from the expected one.
std::string axis_of(const std::vector<Point>& points) {
  std::string out;
  Point before;
  for (const Point& point : points) {
    put_number(out, folded((point.span - before.span).count()));
    put_number(out, folded((point.at - before.at - point.span).count()));
    before = point;
  }
  return out;
}

std::vector<Point> read_axis(std::string_view bytes) {
  const auto is_sane = [](Duration length) {
    return length > -3 * longest_duration && length < 3 * longest_duration;
  };
  std::vector<Point> points;
  Point point;
  for (Reader in(bytes); !in.is_at_end();) {
    const Duration longer(unfolded(in.number()));
    const Duration later(unfolded(in.number()));
    if (in.has_failed() || !is_sane(longer) || !is_sane(later)) return {};
    point.span += longer;
    point.at += point.span + later;
    if (!is_sane(point.span) || !is_sane(point.at.time_since_epoch())) return {};
    points.push_back(point);
  }
  return points;
}

bool has_same_times(const Line& a, const Line& b) {
  return std::ranges::equal(a.points, b.points, [](const Point& x, const Point& y) {
    return x.at == y.at && x.span == y.span;
  });
}

std::string values_of(const std::vector<Point>& points) {
  std::string out;
  put_column(out, points, &Point::peak);
  const auto is_plain = [](const Point& point) {
    return point.total == integral_of(point.peak, point.span);
  };
  if (!std::ranges::all_of(points, is_plain)) put_column(out, points, &Point::total);
  return out;
}

bool read_values(std::string_view bytes, std::vector<Point>& points) {
  Reader in(bytes);
  if (!read_column(in, points, &Point::peak)) return false;
  if (!in.is_at_end()) return read_column(in, points, &Point::total);
  for (Point& point : points) point.total = integral_of(point.peak, point.span);
  return true;
}

}  // namespace

std::string pack(const std::vector<Line>& lines) {
  std::map<std::string, std::size_t> numbers;
  std::string axes;
  std::string body;
  const Line* before = nullptr;
  std::size_t axis = 0;
  for (const Line& line : lines) {
    if (before == nullptr || !has_same_times(line, *before)) {
      const auto [entry, is_new] = numbers.try_emplace(axis_of(line.points), numbers.size());
      if (is_new) put_text(axes, entry->first);
      axis = entry->second;
    }
    put_text(body, before != nullptr && before->name == line.name ? std::string_view() : line.name);
    put_text(body, line.label);
    put_number(body, axis);
    put_text(body, values_of(line.points));
    before = &line;
  }
  std::string out;
  put_number(out, numbers.size());
  return out + axes + body;
}

std::vector<Line> unpack(std::string_view bytes, const std::vector<std::string_view>& names) {
  Reader in(bytes);
  std::vector<std::vector<Point>> axes;
  for (std::uint64_t left = in.number(); left > 0 && !in.has_failed(); --left) {
    axes.push_back(read_axis(in.text()));
  }
  std::vector<Line> lines;
  std::string_view name;
  while (!in.is_at_end()) {
    if (const std::string_view next = in.text(); !next.empty()) name = next;
    const std::string_view label = in.text();
    const std::uint64_t axis = in.number();
    const std::string_view values = in.text();
    if (in.has_failed() || axis >= axes.size()) break;
    if (!names.empty() && std::ranges::find(names, name) == names.end()) continue;
    Line line{std::string(name), std::string(label), axes[axis]};
    if (!read_values(values, line.points)) break;
    lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<Line> merged(std::vector<Line> lines) {
  std::map<std::pair<std::string, std::string>, std::vector<Point>> by_name;
  for (Line& line : lines) {
    std::vector<Point>& points = by_name[{std::move(line.name), std::move(line.label)}];
    points.insert(points.end(), line.points.begin(), line.points.end());
  }
  lines.clear();
  for (auto& [key, points] : by_name) {
    if (!std::ranges::is_sorted(points, {}, &Point::at)) std::ranges::sort(points, {}, &Point::at);
    if (!points.empty()) lines.push_back({key.first, key.second, std::move(points)});
  }
  return lines;
}

std::vector<Line> rolled_up(std::vector<Line> lines, Duration width) {
  for (Line& line : lines) {
    std::vector<Point> sums;
    for (Point point : line.points) {
      point.at = TimePoint((point.at.time_since_epoch() + width - 1ms) / width * width);
      if (sums.empty() || sums.back().at != point.at) {
        sums.push_back(point);
        continue;
      }
      sums.back().span += point.span;
      sums.back().total += point.total;
      sums.back().peak = std::max(sums.back().peak, point.peak);
    }
    line.points = std::move(sums);
  }
  return lines;
}

}  // namespace drover::telemetry
