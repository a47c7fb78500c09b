#include "formats/table_cells.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/encoding.h"
#include "base/text.h"
#include "sweep/number_pattern.h"

namespace drover::formats {
namespace {

using sweep::is_decimal;
using trace::Record;

constexpr std::string_view digits = "0123456789";
constexpr std::size_t most_warnings = 10;
constexpr std::size_t longest_grouped = 100;
constexpr auto plain_numbers =
    "give the column the format General, so that its numbers are saved as 1234.5 or 1234,5";

std::string with_point(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return cell;
}

std::string replaced(std::string cell, std::string_view mark, char by) {
  for (auto at = cell.find(mark); at != std::string::npos; at = cell.find(mark, at + 1)) {
    cell.replace(at, mark.size(), 1, by);
  }
  return cell;
}

bool has_decimal_comma(const std::string& cell) {
  const auto comma = cell.find(',');
  return comma != std::string::npos && comma + 1 < cell.size() && is_decimal(with_point(cell));
}

/// Whether it is written as 12,345 or 1,234,567 are, with `mark` for the comma. Decimals may
/// follow.
bool has_thousands(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const auto decimals = cell.find(mark == ',' ? '.' : ',');
  if (decimals != std::string_view::npos && !parse_integer(cell.substr(decimals + 1))) return false;
  const auto groups = split(cell.substr(0, decimals), mark);
  const auto is_group = [&](std::string_view group) {
    const bool is_first = group.data() == cell.data();
    return !group.empty() && group.find_first_not_of(digits) == std::string_view::npos &&
           (is_first ? group.size() <= 3 && group[0] != '0' : group.size() == 3);
  };
  return groups.size() > 1 && std::ranges::all_of(groups, is_group);
}

/// Whether it is written as 1 234,5 is, with one of `marks` for the space.
bool is_grouped_by(const std::string& cell, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) {
    if (cell.size() > longest_grouped || cell.find(mark) == std::string::npos) return false;
    return has_thousands(replaced(with_point(cell), mark, ','), ',');
  });
}

/// Whether it has marks between thousands that nobody would put in a list.
bool is_clearly_grouped(const std::string& cell) {
  const bool has_both = cell.find(',') != std::string::npos && cell.find('.') != std::string::npos;
  return (has_both && (has_thousands(cell, ',') || has_thousands(cell, '.'))) ||
         is_grouped_by(cell, {"\u00a0", "\u202f", "\u2009", "'", "\u2019"});
}

/// Some countries' spreadsheets write U+2212, which no program reads as a sign.
void use_plain_minus(std::string& cell) {
  constexpr std::string_view minus = "\u2212";
  if (cell.size() > longest_grouped || cell.find(minus) == std::string::npos) return;
  std::string plain = replaced(cell, minus, '-');
  if (is_decimal(with_point(plain)) || is_clearly_grouped(plain)) cell = std::move(plain);
}

/// Whether it is a number in some manner, unlike a date or a version.
bool is_quantity(const std::string& cell) {
  if (is_decimal(cell) || has_decimal_comma(cell) || cell.ends_with('%')) return true;
  if (!looks_like_number(cell)) return false;
  const auto has = [&](std::string_view sign) { return cell.find(sign) != std::string::npos; };
  return has_thousands(cell, ',') || is_grouped_by(cell, {" "}) || has("$") || has("\u20ac") ||
         has("\u00a3");
}

bool names_a_total(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return !cell.empty() && is_among(to_lower(cell), "total totals totale totaal sum summe gesamt");
}

/// Leaves out a last row that has a word such as Total below numbers.
std::optional<Error> drop_total(std::vector<Record>& rows,
                                const std::vector<std::string>& columns) {
  const auto word = std::ranges::find_if(rows.back().cells, names_a_total);
  if (rows.size() < 2 || word == rows.back().cells.end()) return std::nullopt;
  const auto place = static_cast<std::size_t>(word - rows.back().cells.begin());
  const auto has_quantity = [&](const Record& row) { return is_quantity(row.cells[place]); };
  if (!std::all_of(rows.begin(), rows.end() - 1, has_quantity)) return std::nullopt;
  Error warning{.message = formatted("{}: {} is below numbers, so its line is left out as a total",
                                     columns[place], quote(*word)),
                .hint = "if it is a run, move the line up",
                .line = rows.back().line};
  rows.pop_back();
  return warning;
}

/// Which decimal marks the cells show beyond doubt.
struct Marks {
  bool comma = false;
  bool point = false;

  void add(const std::string& cell) {
    comma = comma || (has_decimal_comma(cell) && !has_thousands(cell, ','));
    point = point ||
            (cell.find('.') != std::string::npos && is_decimal(cell) && !has_thousands(cell, '.'));
  }
};

Error about(const Record& row, std::string_view column, std::string_view cell,
            std::string_view complaint, std::string hint) {
  return {.message = formatted("{}: {} {}", column, quote(cell), complaint),
          .hint = std::move(hint),
          .line = row.line};
}

Result<> check_text(const Record& row, std::string_view column, const std::string& cell) {
  if (cell.starts_with('#') && is_among(cell, "#DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #VALUE!")) {
    return fail(about(row, column, cell, "is the error of a formula", "mend it, and save again"));
  }
  if (escape_stray_bytes(cell) == cell) return {};
  return fail(about(row, column, cell, "is not UTF-8",
                    "in the spreadsheet, choose Save As and \"CSV UTF-8\""));
}

/// Whether its comma is to become a point.
Result<bool> needs_point(const Record& row, std::string_view column, const std::string& cell,
                         char delimiter, Marks marks) {
  const bool is_comma_meant = marks.comma || (delimiter == ';' && !marks.point);
  const bool is_doubtful =
      is_comma_meant ? marks.comma && has_thousands(cell, '.') : has_thousands(cell, ',');
  // Between commas, "64,128" in quotes is more likely a list.
  if (is_clearly_grouped(cell) || (delimiter != ',' && is_doubtful)) {
    return fail(about(row, column, cell, "may have a mark between thousands", plain_numbers));
  }
  return delimiter != ',' && is_comma_meant && has_decimal_comma(cell);
}

/// One for each column at most.
std::optional<Error> doubt_about(const std::vector<Record>& rows, std::size_t place,
                                 std::string_view column) {
  const auto is_numeric = [&](const Record& row) { return is_quantity(row.cells[place]); };
  const bool has_numbers = std::ranges::any_of(rows, is_numeric);
  for (const Record& row : rows) {
    const std::string& cell = row.cells[place];
    if (cell.empty()) {
      return Error{
          .message = formatted("{}: the cell is empty, and so is that run's value", column),
          .hint = "if the line is a note or a total, remove it",
          .line = row.line};
    }
    if (has_numbers && looks_like_number(cell) && !is_decimal(cell)) {
      return about(row, column, cell, "is passed on as text",
                   "if it is a number, write it as 1234.5");
    }
  }
  if (rows.size() > 2 && !is_numeric(rows[0]) &&
      std::all_of(rows.begin() + 1, rows.end(), is_numeric)) {
    return about(rows[0], column, rows[0].cells[place], "is the only text among numbers",
                 "it will be a run: if this line is the header, remove the title above it; if it "
                 "gives units, remove the line");
  }
  const Record& last = rows.back();
  const bool is_odd =
      rows.size() > 2 && !is_numeric(last) && std::all_of(rows.begin(), rows.end() - 1, is_numeric);
  if (is_odd || (place == 0 && last.cells.size() > 1 && names_a_total(last.cells[0]))) {
    return about(last, column, last.cells[place], "may mark a total or a note",
                 "if so, remove the line, or it will be a run");
  }
  return std::nullopt;
}

}  // namespace

bool looks_like_number(const std::string& cell) {
  const auto is_mark = [](char c) {
    return static_cast<unsigned char>(c) >= 0x80 ||
           std::string_view("0123456789+-.,' %$()").find(c) != std::string_view::npos;
  };
  return is_decimal(with_point(cell)) ||
         (cell.find_first_of(digits) != std::string::npos && std::ranges::all_of(cell, is_mark));
}

Result<std::vector<Error>> settle_cells(std::vector<Record>& rows,
                                        const std::vector<std::string>& columns, char delimiter,
                                        std::vector<Error> warnings) {
  Marks marks;
  for (Record& row : rows) std::ranges::for_each(row.cells, use_plain_minus);
  if (auto total = drop_total(rows, columns)) warnings.push_back(std::move(*total));
  for (const Record& row : rows) {
    for (const std::string& cell : row.cells) marks.add(cell);
  }
  bool is_told = delimiter == ';' && !marks.point;  // There it is the rule.
  for (Record& row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      std::string& cell = row.cells[i];
      TRY(check_text(row, columns[i], cell));
      if (!TRY(needs_point(row, columns[i], cell, delimiter, marks))) continue;
      if (!std::exchange(is_told, true)) {
        warnings.push_back(
            about(row, columns[i], cell,
                  formatted("is read as {}, and others like it too", with_point(cell)),
                  "if it is a list, save the table with commas between its columns"));
      }
      cell = with_point(std::move(cell));
    }
  }
  for (std::size_t i = 0; i < columns.size() && warnings.size() < most_warnings; ++i) {
    if (auto doubt = doubt_about(rows, i, columns[i])) warnings.push_back(std::move(*doubt));
  }
  return warnings;
}

}  // namespace drover::formats
