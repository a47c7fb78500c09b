#pragma once

#include <string>
#include <vector>

#include "cli/console.h"

namespace drover::cli {

struct Cell {
  Cell(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Style style = Style::plain;
};

/// Rows of any text in aligned columns. An empty cell shows as "-".
class Table {
 public:
  explicit Table(std::vector<std::string> headers) : headers_(std::move(headers)) {}

  void add(std::vector<Cell> row);
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  void hide_headers() { shows_headers_ = false; }

  /// The last column goes on over more lines, where another would be cut.
  void wrap_last_column() { wraps_ = true; }

  /// To fit `width`, the widest columns are cut, and then the last ones are left out.
  [[nodiscard]] std::string render(std::optional<std::size_t> width) const;

  /// Fits a terminal, and is whole anywhere else.
  [[nodiscard]] Result<> print() const;

 private:
  [[nodiscard]] std::vector<std::size_t> column_widths(std::optional<std::size_t> width) const;
  [[nodiscard]] std::string render_row(const std::vector<Cell>& row,
                                       const std::vector<std::size_t>& widths) const;

  std::vector<std::string> headers_;
  std::vector<std::vector<Cell>> rows_;
  bool shows_headers_ = true;
  bool wraps_ = false;
};

}  // namespace drover::cli
