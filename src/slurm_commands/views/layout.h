#pragma once

// The columns that -o, -O and --format choose, and the lines that they give.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace drover::slurm_commands {

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): a field's function returns any of these.
  Cell(std::string words) : text(std::move(words)) {}
  Cell(const char* words) : text(words) {}
  Cell(std::int64_t number) : text(std::to_string(number)), rank(number) {}
  // NOLINTEND(google-explicit-constructor)
  Cell(std::string words, std::int64_t its_rank) : text(std::move(words)), rank(its_rank) {}

  std::string text;
  std::optional<std::int64_t> rank;  ///< What to sort by, if not the text.
  bool is_never_cut = false;
};

/// What a field is called.
struct Label {
  std::string_view name;    ///< For -O and --format, in either case.
  char letter = 0;          ///< For -o and --sort.
  std::string_view header;  ///< In sacct, the name is the header.
  int width = 0;            ///< In sacct; negative to the left.
};

/// Either a function or, where Drover has no such thing, what Slurm shows for none.
template <class Row>
class Source {
 public:
  // NOLINTBEGIN(google-explicit-constructor): so that a table of fields reads as one.
  constexpr Source(const char* text) : fixed_(text) {}
  constexpr Source(Cell (*function)(const Row&)) : function_(function) {}
  // NOLINTEND(google-explicit-constructor)

  Cell operator()(const Row& row) const { return function_ ? function_(row) : Cell(fixed_); }

 private:
  const char* fixed_ = "";
  Cell (*function_)(const Row&) = nullptr;
};

template <class Row>
struct Field {
  Label label;
  Source<Row> source;
};

/// A command's fields over its rows, both by number.
struct Sheet {
  std::vector<Label> labels;
  std::size_t rows = 0;
  std::function<Cell(std::size_t row, std::size_t field)> cell;
};

template <class Row>
std::vector<Label> labels_of(std::span<const Field<Row>> fields) {
  std::vector<Label> labels;
  labels.reserve(fields.size());
  for (const Field<Row>& field : fields) labels.push_back(field.label);
  return labels;
}

/// It refers to `rows`.
template <class Row>
Sheet sheet_of(std::span<const Field<Row>> fields, const std::vector<Row>& rows) {
  return {labels_of(fields), rows.size(), [fields, &rows](std::size_t row, std::size_t field) {
            return fields[field].source(rows[row]);
          }};
}

struct Column {
  std::size_t field = 0;
  int width = 0;  ///< 0 for as wide as each cell.
  bool is_right = false;
  bool grows = false;  ///< To its widest cell.
  std::string suffix;
};

struct Layout {
  std::string prefix;
  std::vector<Column> columns;
  std::vector<std::string> unknown;  ///< The fields that were asked for and do not exist.
};

/// "%.18i %9P|%N", or "%all". With "%#P" a column grows.
Layout layout_by_letters(std::string_view format, std::span<const Label> labels);

/// "JobID,Name:.30,State:|".
Layout layout_by_names(std::string_view format, std::span<const Label> labels);

/// sacct's "jobid,state%20,name%-30", or "ALL". A name may be cut short.
Layout accounting_layout(std::string_view format, std::span<const Label> labels);

/// The numbers of the rows, in the order of "P,t,-p". Rows that are alike keep theirs.
Result<std::vector<std::size_t>> sorted_rows(const Sheet& sheet, std::string_view keys);

/// As squeue and sinfo print.
std::string table_text(const Sheet& sheet, Layout layout, std::span<const std::size_t> order,
                       bool with_header);

struct Delimiting {
  std::string delimiter = "|";
  bool ends_lines = false;
};

/// As sacct prints: in columns, or delimited.
std::string accounting_text(const Sheet& sheet, const Layout& layout, bool with_header,
                            const std::optional<Delimiting>& delimiting);

}  // namespace drover::slurm_commands
