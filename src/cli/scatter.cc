// The plot of points against two axes.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "cli/amounts.h"
#include "cli/plot_frame.h"

namespace drover::cli {

std::vector<std::string> scatter(std::string_view title, const std::vector<Dot>& dots,
                                 MetricUnit y_unit, const PlotLook& look) {
  std::vector<std::string> text{paint(fit(title, look.width), Style::bold, look)};
  if (dots.empty()) return text;
  const double top = top_of(std::ranges::max(dots, {}, &Dot::y).y, y_unit);
  const double right = top_of(std::ranges::max(dots, {}, &Dot::x).x, MetricUnit::cores);
  const std::size_t columns = look.width - axis_width - 2;
  const auto cell = [](double share, std::size_t count) {
    return static_cast<std::size_t>(
        std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(count - 1)));
  };
  std::vector<std::map<std::size_t, const Dot*>> rows(look.rows);
  std::vector<std::string> hidden;
  for (const Dot& dot : dots) {
    const auto [spot, is_new] =
        rows[cell(1 - dot.y / top, look.rows)].try_emplace(cell(dot.x / right, columns), &dot);
    if (!is_new) hidden.push_back(formatted("{} at {}", dot.mark, spot->second->mark));
  }
  const auto content_of = [&](std::size_t row) {
    std::string line;
    for (const auto& [column, dot] : rows[row]) {
      line.append(column - visible_width(line), ' ');
      line += paint({&dot->mark, 1}, dot->stands_out ? Style::green : Style::plain, look);
    }
    return line;
  };
  add_axes(content_of, top, y_unit, formatted("0{:>{}.3g}", right, columns - 1), look, text);
  if (!hidden.empty()) text.push_back("  " + fit("Also " + join(hidden, ", "), look.width - 2));
  return text;
}

}  // namespace drover::cli
