#include "cli/plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "base/text.h"
#include "cli/amounts.h"
#include "cli/display.h"
#include "cli/plot_frame.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

using Lines = std::vector<const Measurement*>;

constexpr std::size_t longest_legend = 10;
constexpr std::array palette{Style::cyan,    Style::yellow, Style::green,
                             Style::magenta, Style::blue,   Style::red};
constexpr std::string_view marks = "*o+x#@%&=~";

std::string_view unit_name(MetricUnit unit) {
  switch (unit) {
    case MetricUnit::cores: return " (cores)";
    case MetricUnit::requests_per_second: return " (requests/s)";
    case MetricUnit::tokens_per_second: return " (tokens/s)";
    case MetricUnit::per_second: return " (per second)";
    default: return "";
  }
}

/// Cells of 2 by 4 dots, or of one mark. A cell has the colour of the last line drawn through it.
class Grid {
 public:
  Grid(std::size_t columns, const PlotLook& look)
      : columns_(columns), look_(look), cells_(columns * look.rows) {}

  /// Both coordinates go from 0 to 1, from the lower left.
  void stroke(double x0, double y0, double x1, double y1, std::size_t line) {
    const std::size_t across = look_.is_graphic ? 2 : 1;
    const std::size_t down = look_.is_graphic ? 4 : 1;
    const auto last_x = static_cast<double>(columns_ * across - 1);
    const auto last_y = static_cast<double>(look_.rows * down - 1);
    for (double* coordinate : {&x0, &y0, &x1, &y1}) *coordinate = std::clamp(*coordinate, 0.0, 1.0);
    const auto count =
        std::lround(1 + 1.5 * std::max(std::abs(x1 - x0) * last_x, std::abs(y1 - y0) * last_y));
    for (long i = 0; i <= count; ++i) {
      const double part = static_cast<double>(i) / static_cast<double>(count);
      const auto x = static_cast<std::size_t>(std::lround(std::lerp(x0, x1, part) * last_x));
      const auto y = static_cast<std::size_t>(std::lround((1 - std::lerp(y0, y1, part)) * last_y));
      constexpr std::array<unsigned, 8> bits{0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80};
      Spot& spot = cells_[y / down * columns_ + x / across];
      if (spot.line != line) spot = {0, line};
      spot.dots |= bits.at(y % down * 2 + x % across);
    }
  }

  [[nodiscard]] std::string row(std::size_t number) const {
    std::string text;
    std::string run;
    std::size_t line = 0;
    for (std::size_t column = 0; column < columns_; ++column) {
      const Spot& spot = cells_[number * columns_ + column];
      if (spot.dots != 0 && spot.line != line) {
        if (!run.empty()) text += paint(std::exchange(run, ""), colour_of(line), look_);
        line = spot.line;
      }
      if (spot.dots == 0) {
        run += ' ';
      } else if (look_.is_graphic) {
        // U+2800 and the dots, in UTF-8.
        run += {'\xe2', static_cast<char>(0xa0U | spot.dots >> 6U),
                static_cast<char>(0x80U | (spot.dots & 0x3fU))};
      } else {
        run += marks[spot.line % marks.size()];
      }
    }
    run.erase(run.find_last_not_of(' ') + 1);
    return run.empty() ? text : text + paint(run, colour_of(line), look_);
  }

  static Style colour_of(std::size_t line) { return palette.at(line % palette.size()); }

 private:
  struct Spot {
    unsigned dots = 0;
    std::size_t line = 0;
  };

  std::size_t columns_;
  const PlotLook& look_;
  std::vector<Spot> cells_;
};

/// A value stands at the middle of its step, and is drawn to the step's edge where none is next.
void draw_line(const MetricsReport& report, const Measurement& measurement, double top,
               std::size_t line, Grid& grid) {
  const std::chrono::duration<double> range = report.end - report.start;
  const double step = report.step_seconds / range.count();
  const auto& values = measurement.values;
  const auto end_of = [&](std::size_t i) { return (values[i].timestamp - report.start) / range; };
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double y = values[i].value / top;
    const double middle = end_of(i) - step / 2;
    if (i > 0 && end_of(i) - end_of(i - 1) < 1.5 * step) {
      grid.stroke(end_of(i - 1) - step / 2, values[i - 1].value / top, middle, y, line);
    } else {
      grid.stroke(end_of(i) - step, y, middle, y, line);
    }
    if (i + 1 == values.size() || end_of(i + 1) - end_of(i) >= 1.5 * step) {
      grid.stroke(middle, y, end_of(i), y, line);
    }
  }
}

std::string time_axis(const MetricsReport& report, std::size_t columns) {
  const Duration range = report.end - report.start;
  const auto label = [&](TimePoint time) {
    const std::string text = local_time(time);
    return range >= 24h ? text.substr(5, 11) : text.substr(11, range >= 1h ? 5 : 8);
  };
  const std::size_t size = label(report.start).size();
  if (columns <= 2 * size) return label(report.start).substr(0, columns);
  std::string axis(columns, ' ');
  axis.replace(0, size, label(report.start));
  axis.replace(columns - size, size, label(report.end));
  if (columns > 3 * size + 4) {
    axis.replace((columns - size) / 2, size, label(report.start + range / 2));
  }
  return axis;
}

void add_legend(const Lines& lines, const PlotLook& look, std::vector<std::string>& text) {
  const std::size_t shown = std::min(lines.size(), longest_legend);
  std::vector<std::array<std::string, 4>> rows;
  std::array<std::size_t, 4> widths{};
  rows.reserve(shown);
  for (const Measurement* line : std::span(lines).first(shown)) {
    double sum = 0;
    for (const MetricValue& point : line->values) sum += point.value;
    rows.push_back(
        {printable(line->title), amount_text(line->values.back().value, line->unit),
         amount_text(sum / static_cast<double>(line->values.size()), line->unit),
         amount_text(std::ranges::max(line->values, {}, &MetricValue::value).value, line->unit)});
    // Neither percentiles nor a running total have a mean that tells anything.
    const bool is_total = line->type.ends_with("_TOTAL") && !is_size(line->unit);
    if (is_total || line->labels.contains("quantile")) rows.back()[2].clear();
    if (is_total) rows.back()[3].clear();
    for (std::size_t i = 0; i < 4; ++i) widths[i] = std::max(widths[i], rows.back()[i].size());
  }
  for (std::size_t i = 0; i < shown; ++i) {
    std::string entry = formatted("{:{}}", rows[i][0], widths[0]).substr(0, look.width - 4);
    std::size_t room = look.width - 4 - entry.size();
    const std::array names{"", "last", "mean", "max"};
    for (std::size_t n = 1; n < names.size() && room >= widths[n] + 7; ++n) {
      if (rows[i][n].empty()) continue;
      entry +=
          formatted("  {} {:>{}}", paint(names.at(n), Style::faint, look), rows[i][n], widths[n]);
      room -= widths[n] + 7;
    }
    const std::string mark = look.is_graphic ? paint("━", Grid::colour_of(i), look)
                                             : std::string(1, marks[i % marks.size()]);
    text.push_back(formatted("  {} {}", mark, entry));
  }
  if (shown < lines.size()) {
    text.push_back(fit(formatted("and {} more", lines.size() - shown), look.width - 4));
    text.back().insert(0, 4, ' ');
  }
}

void add_lines(const MetricsReport& report, const Lines& lines, const PlotLook& look,
               std::vector<std::string>& text) {
  const MetricUnit unit = lines[0]->unit;
  double greatest = 0;
  for (const Measurement* line : lines) {
    for (const MetricValue& point : line->values) greatest = std::max(greatest, point.value);
  }
  const double top = top_of(greatest, unit);
  const std::size_t columns = look.width - axis_width - 2;
  Grid grid(columns, look);
  for (std::size_t i = lines.size(); i > 0; --i) draw_line(report, *lines[i - 1], top, i - 1, grid);
  add_axes(std::bind_front(&Grid::row, &grid), top, unit, time_axis(report, columns), look, text);
  add_legend(lines, look, text);
}

/// From the first bucket that has anything to the last.
void add_bars(const Lines& buckets, const PlotLook& look, std::vector<std::string>& text) {
  std::vector<std::pair<std::string, double>> bars;
  std::string bound = "0";
  double below = 0;
  double greatest = 0;
  for (const Measurement* bucket : buckets) {
    const auto label = bucket->labels.find("le");
    const double count = bucket->values[0].value - std::exchange(below, bucket->values[0].value);
    if (label == bucket->labels.end()) continue;
    const double seconds = std::strtod(label->second.c_str(), nullptr);
    const std::string lower = std::exchange(bound, amount_text(seconds, MetricUnit::seconds));
    if (count > 0 || !bars.empty()) {
      bars.emplace_back(std::isinf(seconds) ? "over " + lower : formatted("{}-{}", lower, bound),
                        count);
    }
    greatest = std::max(greatest, count);
  }
  while (!bars.empty() && bars.back().second <= 0) bars.pop_back();
  constexpr std::size_t label_width = 12;
  const std::size_t columns = look.width - label_width - 10;
  for (const auto& [label, count] : bars) {
    const auto eighths = static_cast<std::size_t>(
        std::ceil(std::max(count, 0.0) / greatest * static_cast<double>(8 * columns)));
    constexpr std::array parts{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const std::string bar = look.is_graphic ? repeated("█", eighths / 8) + parts.at(eighths % 8)
                                            : std::string((eighths + 7) / 8, '#');
    const std::string edge =
        formatted("{:>{}.{}} {}", label, label_width, label_width, look.is_graphic ? "│" : "|");
    text.push_back(formatted("{}{} {:.7}", paint(edge, Style::faint, look),
                             paint(bar, palette[0], look),
                             amount_text(count, MetricUnit::requests)));
  }
  text.push_back(
      "  " + fit(amount_text(below, MetricUnit::requests) + (below == 1 ? " request" : " requests"),
                 look.width - 2));
}

}  // namespace

std::size_t visible_width(std::string_view line) {
  std::size_t width = 0;
  for (const std::string_view piece : split(line, '\x1b')) {
    width += width_of(piece.data() == line.data() ? piece : piece.substr(piece.find('m') + 1));
  }
  return width;
}

std::vector<std::string> plot(const MetricsReport& report, const Chart& chart,
                              const PlotLook& look) {
  std::vector<std::string> text{
      paint(fit(chart.title + std::string(unit_name(chart.unit)), look.width), Style::bold, look)};
  Lines lines;
  for (const Measurement& measurement : report.measurements) {
    if (measurement.chart == chart.id && !measurement.values.empty()) lines.push_back(&measurement);
  }
  if (lines.empty()) return text;
  if (chart.kind == ChartKind::histogram) {
    add_bars(lines, look, text);
  } else {
    add_lines(report, lines, look, text);
  }
  if (!chart.reason) return text;
  for (const std::string& line : wrap(printable("Incomplete: " + *chart.reason), look.width - 2)) {
    text.push_back("  " + paint(line, Style::yellow, look));
  }
  return text;
}

}  // namespace drover::cli
