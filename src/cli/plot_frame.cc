#include "cli/plot_frame.h"

#include "base/text.h"
#include "cli/amounts.h"
#include "cli/display.h"
#include "cli/text_width.h"

namespace drover::cli {

std::string paint(std::string_view text, Style style, const PlotLook& look) {
  return look.is_graphic ? styled(text, style, Channel::output) : std::string(text);
}

std::string fit(std::string_view text, std::size_t width) {
  return wrap(printable(text), width)[0];
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

void add_axes(const std::function<std::string(std::size_t)>& content_of, double top,
              MetricUnit unit, const std::string& labels, const PlotLook& look,
              std::vector<std::string>& text) {
  const std::size_t columns = look.width - axis_width - 2;
  for (std::size_t row = 0; row < look.rows; ++row) {
    const std::size_t above_zero = look.rows - 1 - row;
    const bool has_label = row == 0 || above_zero == 0 || above_zero == row;
    const double value = top * static_cast<double>(above_zero) / static_cast<double>(look.rows - 1);
    const std::string label = has_label ? amount_text(value, unit).substr(0, axis_width) : "";
    const char* edge = !look.is_graphic ? "|" : has_label ? "┤" : "│";
    text.push_back(paint(formatted("{:>{}} {}", label, axis_width, edge), Style::faint, look) +
                   content_of(row));
  }
  const std::string margin(axis_width + 1, ' ');
  const std::string rule =
      look.is_graphic ? "└" + repeated("─", columns) : '+' + std::string(columns, '-');
  text.push_back(margin + paint(rule, Style::faint, look));
  text.push_back(margin + ' ' + paint(labels, Style::faint, look));
}

}  // namespace drover::cli
