#include "formats/sweep_table.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/table_cells.h"
#include "formats/trace/sheet.h"

namespace drover::formats {
namespace {

using trace::Record;
using Records = std::vector<Record>;

constexpr auto save_as_csv = "in the spreadsheet, choose Save As and \"CSV UTF-8\"";
constexpr std::size_t rows_sampled = 60;

/// The delimiter of a table with one column: a character that no spreadsheet writes.
constexpr char no_delimiter = '\x1f';

Failure fail_at(int line, std::string message, std::string hint) {
  return fail({.message = std::move(message), .hint = std::move(hint), .line = line});
}

bool is_filled(const std::string& cell) {
  return !trim(cell).empty();
}

std::ptrdiff_t width_of(const Record& row) {
  return std::ranges::count_if(row.cells, is_filled);
}

bool has_number(const Record& row) {
  return std::ranges::any_of(row.cells, looks_like_number);
}

bool has_only_names(const Record& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return !is_filled(cell) || is_variable_name(trim(cell));
  });
}

bool is_comment(const Record& row) {
  return row.cells[0].starts_with('#') && row.cells[0] != "#";
}

/// A title may be as wide as the table. Then a blank line, names and numbers follow it.
std::size_t past_wide_title(std::span<const Record> rows, std::size_t at) {
  if (at + 2 >= rows.size()) return at;
  const Record& next = rows[at + 1];
  const bool is_header = next.line > rows[at].line + 1 && has_only_names(next) &&
                         width_of(next) >= width_of(rows[at]) && has_number(rows[at + 2]);
  return is_header ? at + 1 : at;
}

/// With one column, only its own text tells a title from the header.
std::size_t lone_header_in(std::span<const Record> rows) {
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    if (!has_only_names(rows[i])) continue;
    const bool is_set_off = i > 0 && rows[i].line > rows[i - 1].line + 1;
    return is_set_off || has_number(rows[i + 1]) || (i > 0 && is_comment(rows[i - 1])) ? i : 0;
  }
  return 0;
}

/// The first row that is as wide as the table. Those above it are titles.
std::size_t header_in(const Records& all) {
  const std::span<const Record> rows(all.data(), std::min(all.size(), rows_sampled));
  std::vector<std::ptrdiff_t> widths{0};
  for (const Record& row : rows) {
    if (!is_comment(row)) widths.push_back(width_of(row));
  }
  std::ranges::sort(widths, std::greater());
  if (widths[0] < 2) return past_wide_title(rows, lone_header_in(rows));
  std::size_t header = 0;
  // The second widest, since one row may have a cell too many.
  while (is_comment(rows[header]) || width_of(rows[header]) < widths[1]) ++header;
  for (std::size_t i = header; has_number(rows[header]) && i-- > 0;) {
    if (has_only_names(rows[i])) return i;
  }
  return past_wide_title(rows, header);
}

/// How well a delimiter explains the top of the file. A greater one is better.
std::tuple<int, bool, std::ptrdiff_t> fit_of(const Records& rows) {
  if (rows.empty()) return {};
  const std::size_t at = header_in(rows);
  const Record& header = rows[at];
  const std::span<const Record> body(rows.begin() + static_cast<std::ptrdiff_t>(at) + 1,
                                     rows.end());
  const std::ptrdiff_t words =
      width_of(header) - std::ranges::count_if(header.cells, looks_like_number);
  if (header.cells.size() < 2 || words == 0) return {};
  const bool is_even = std::ranges::all_of(
      body, [&](const Record& row) { return row.cells.size() == header.cells.size(); });
  const bool has_numbers = std::ranges::any_of(body, has_number);
  // Below a single name, delimiters may as well be text.
  const bool begins_with_name = rows[0].cells.size() == 1 && has_only_names(rows[0]);
  if (begins_with_name && !has_numbers && !(is_even && has_only_names(header))) return {};
  return {has_only_names(header) ? 2 : 1, is_even, words};
}

char delimiter_of(std::string_view text) {
  char best = no_delimiter;
  decltype(fit_of({})) best_fit;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const auto fit = fit_of(trace::read_records(text, delimiter, rows_sampled).rows);
    if (fit <= best_fit) continue;
    best = delimiter;
    best_fit = fit;
  }
  return best;
}

/// Excel's "sep=;" on the first line. It leaves that line blank, so that the others keep their
/// numbers.
std::optional<char> take_declared_delimiter(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view words = line.substr(line.starts_with('"') ? 1 : 0);
  if (words.size() < 5 || to_lower(words.substr(0, 4)) != "sep=") return std::nullopt;
  text.remove_prefix(line.size());
  return words[4];
}

Result<std::string> text_of(std::string_view bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    return fail_at(0, "this is a workbook (.xlsx, .xls or .ods), not a CSV file", save_as_csv);
  }
  std::string text = decode_text(bytes).text;
  if (text.ends_with('\x1a')) text.pop_back();  // How DOS ended a file.
  text.erase(text.find_last_not_of('\0') + 1);
  if (text.find('\0') == std::string::npos) return text;
  return fail_at(0, "this is a binary file, or text in UTF-32, and not a CSV file", save_as_csv);
}

/// The places of the columns that have a name.
Result<std::vector<std::size_t>> read_header(const Record& header, SweepTable& table) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const std::string name(trim(header.cells[i]));
    if (name.empty()) continue;
    if (looks_like_number(name)) {
      return fail_at(header.line, formatted("the header has {}, which is no name", quote(name)),
                     "begin the table with a row that names each column");
    }
    if (!is_variable_name(name)) {
      return fail_at(header.line,
                     formatted("the column {} cannot be a variable's name", quote(name)),
                     "use only letters, digits and _ in the header, as in load_kN; and commas, "
                     "semicolons or tabs between the columns");
    }
    table.columns.push_back(name);
    places.push_back(i);
  }
  return places;
}

Result<> keep_named_cells(Record& row, const std::vector<std::size_t>& places, char delimiter) {
  if (row.cells.size() <= places.back()) {
    return fail_at(row.line,
                   formatted("the row has {}, and the header has {}",
                             count_of(std::ssize(row.cells), "cell"), places.back() + 1),
                   "if the file was cut short, copy it again; otherwise mend or remove the line");
  }
  std::vector<std::string> cells;
  cells.reserve(places.size());
  for (const std::size_t place : places) cells.push_back(std::exchange(row.cells[place], {}));
  const auto stray = std::ranges::find_if(row.cells, is_filled);
  if (stray == row.cells.end()) {
    row.cells = std::move(cells);
    return {};
  }
  const auto column = static_cast<std::size_t>(stray - row.cells.begin());
  return fail_at(row.line,
                 formatted("{} is in column {}, which has no name", quote(*stray), column + 1),
                 delimiter == ',' && column > places.back()
                     ? "name the column; or look for a decimal comma, or one in text with no quotes"
                     : "name the column, or remove it");
}

Result<TableFile> read_table(std::string_view bytes) {
  const std::string whole = TRY(text_of(bytes));
  std::string_view text = whole;
  const std::optional<char> declared = take_declared_delimiter(text);
  const char delimiter = declared ? *declared : delimiter_of(text);
  trace::Records read = trace::read_records(text, delimiter);
  if (read.unclosed_line > 0) {
    return fail_at(read.unclosed_line, "a quotation mark is never closed",
                   "if the file was cut short, copy it again; otherwise mend the line");
  }
  Records& rows = read.rows;
  if (rows.empty() || text.find_first_not_of(" \t\n,;") == std::string_view::npos) {
    return fail_at(0, "the table is empty", "give a header, and a row for each run");
  }

  TableFile file;
  const std::size_t at = header_in(rows);
  const Record header = rows[at];
  const std::vector<std::size_t> places = TRY(read_header(header, file.table));
  if (at > 0) {
    file.warnings.push_back({.message = "this is the header; what is above it is taken as a title",
                             .line = header.line});
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(at) + 1);
  if (places.size() > 1) {
    std::erase_if(rows, [&](const Record& row) { return row.cells == header.cells; });
  }
  if (rows.empty()) {
    return fail_at(header.line, "there is no row below the header", "give one for each run");
  }
  for (Record& row : rows) TRY(keep_named_cells(row, places, delimiter));
  file.warnings = TRY(settle_cells(rows, file.table.columns, delimiter, std::move(file.warnings)));
  file.table.rows.reserve(rows.size());
  for (Record& row : rows) file.table.rows.push_back(std::move(row.cells));
  return file;
}

}  // namespace

Result<TableFile> read_sweep_table(std::string_view name, std::string_view bytes) {
  Result<TableFile> file = read_table(bytes);
  if (!file) {
    file.error().file = name;
    return file;
  }
  file->table.path = name;
  for (Error& warning : file->warnings) warning.file = name;
  return file;
}

}  // namespace drover::formats
