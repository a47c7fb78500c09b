#include "cli/table.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_cut = 12;

std::size_t total_of(const std::vector<std::size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), gap * (widths.size() - 1));
}

}  // namespace

void Table::add(std::vector<Cell> row) {
  for (Cell& cell : row) cell.text = cell.text.empty() ? "-" : printable(cell.text);
  rows_.push_back(std::move(row));
}

std::vector<std::size_t> Table::column_widths(std::optional<std::size_t> width) const {
  std::vector<std::size_t> widths(headers_.size());
  for (std::size_t i = 0; i < widths.size(); ++i) {
    if (shows_headers_) widths[i] = width_of(headers_[i]);
    for (const auto& row : rows_) widths[i] = std::max(widths[i], width_of(row[i].text));
    if (width) widths[i] = std::min(widths[i], *width);
  }
  if (!width) return widths;

  std::vector<std::size_t> least = widths;
  for (std::size_t& each : least) each = std::min(each, narrowest_cut);
  while (least.size() > 1 && total_of(least) > *width) least.pop_back();
  widths.resize(least.size());
  const bool wraps = wraps_ && widths.size() == headers_.size();
  while (total_of(widths) > *width) {
    const bool wrap_more = wraps && widths.back() > 2 * narrowest_cut;
    --(wrap_more ? widths.back() : *std::ranges::max_element(widths));
  }
  return widths;
}

std::string Table::render_row(const std::vector<Cell>& row,
                              const std::vector<std::size_t>& widths) const {
  std::string line;
  const std::size_t last = widths.size() - 1;
  for (std::size_t i = 0; i < last; ++i) {
    const std::string text = cut_to(row[i].text, widths[i]);
    line += styled(text, row[i].style, Channel::output);
    line.append(widths[i] - width_of(text) + gap, ' ');
  }
  const Cell& cell = row[last];
  const std::string text = wraps_ && widths.size() == row.size()
                               ? join(wrap(cell.text, widths[last]),
                                      '\n' + std::string(total_of(widths) - widths[last], ' '))
                               : cut_to(cell.text, widths[last]);
  return line + styled(text, cell.style, Channel::output) + '\n';
}

std::string Table::render(std::optional<std::size_t> width) const {
  const std::vector<std::size_t> widths = column_widths(width);
  std::string text;
  if (shows_headers_) {
    std::vector<Cell> cells;
    cells.reserve(headers_.size());
    for (const std::string& header : headers_) cells.emplace_back(header, Style::bold);
    text = render_row(cells, widths);
  }
  for (const auto& row : rows_) text += render_row(row, widths);
  return text;
}

Result<> Table::print() const {
  return cli::print(render(terminal_width(Channel::output)));
}

}  // namespace drover::cli
