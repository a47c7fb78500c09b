#include "formats/table_cells.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "sweep/number_pattern.h"

namespace drover::formats {
namespace {

using sweep::is_decimal;
using trace::Record;

constexpr std::string_view digits = "0123456789";
constexpr std::size_t most_warnings = 10;
constexpr auto plain_numbers =
    "give the column the format General, so that its numbers are saved as 1234.5 or 1234,5";

std::string with_point(std::string cell) {
  std::ranges::replace(cell, ',', '.');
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

/// Says whether it has changed the cell.
Result<bool> settle_number(const Record& row, std::string_view column, std::string& cell,
                           char delimiter, Marks marks) {
  // Between commas, "64,128" in quotes is more likely a list.
  if (delimiter == ',') return false;
  const bool is_comma_meant = marks.comma || (delimiter == ';' && !marks.point);
  const bool has_comma = cell.find(',') != std::string::npos;
  const bool is_doubtful = is_comma_meant ? has_thousands(cell, '.') && (has_comma || marks.comma)
                                          : has_thousands(cell, ',');
  if (is_doubtful) {
    return fail(about(row, column, cell, "may have a mark between thousands", plain_numbers));
  }
  if (!is_comma_meant || !has_decimal_comma(cell)) return false;
  cell = with_point(std::move(cell));
  return true;
}

/// One for each column at most.
std::optional<Error> doubt_about(const std::vector<Record>& rows, std::size_t place,
                                 std::string_view column) {
  const auto is_numeric = [&](const Record& row) {
    const std::string& cell = row.cells[place];
    return is_decimal(cell) || has_decimal_comma(cell) || cell.ends_with('%');
  };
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
                 "if the line gives units, remove it, or it will be a run");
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
  for (const Record& row : rows) {
    for (const std::string& cell : row.cells) marks.add(cell);
  }
  bool is_told = delimiter == ';' && !marks.point;  // There it is the rule.
  for (Record& row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      std::string& cell = row.cells[i];
      TRY(check_text(row, columns[i], cell));
      if (!TRY(settle_number(row, columns[i], cell, delimiter, marks)) || is_told) continue;
      warnings.push_back(about(row, columns[i], cell, "had a decimal comma, as others may have",
                               "if it is a list, save the table with commas between its columns"));
      is_told = true;
    }
  }
  for (std::size_t i = 0; i < columns.size() && warnings.size() < most_warnings; ++i) {
    if (auto doubt = doubt_about(rows, i, columns[i])) warnings.push_back(std::move(*doubt));
  }
  return warnings;
}

}  // namespace drover::formats
