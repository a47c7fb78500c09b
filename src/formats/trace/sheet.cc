#include "formats/trace/sheet.h"

#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace drover::formats::trace {
namespace {

using Cells = std::vector<std::string>;

constexpr int lowest_header = 50;
constexpr std::size_t longest_header = 1U << 16U;
constexpr TimePoint latest_time = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);

/// Splits lines into cells. A quoted cell may go on over several lines.
class Splitter {
 public:
  Splitter(char delimiter, bool has_quoting, bool trims = true) : trims_(trims) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    if (!has_quoting) csv_set_quote(&parser_, 0);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Appends the line's cells, and says whether its row has ended.
  bool feed(std::string_view line, Cells& cells) {
    cells_ = &cells;
    has_ended_ = false;
    for (const std::string_view bytes : {line, std::string_view("\n")}) {
      csv_parse(&parser_, bytes.data(), bytes.size(), add_cell, end_row, this);
    }
    return has_ended_;
  }

 private:
  static void add_cell(void* bytes, std::size_t size, void* self) {
    const Splitter& splitter = *static_cast<Splitter*>(self);
    const std::string_view cell(static_cast<const char*>(bytes), size);
    splitter.cells_->emplace_back(splitter.trims_ ? trim(cell) : cell);
  }
  static void end_row(int /*terminator*/, void* self) {
    static_cast<Splitter*>(self)->has_ended_ = true;
  }

  bool trims_;
  csv_parser parser_{};
  Cells* cells_ = nullptr;
  bool has_ended_ = false;
};

bool is_same_name(std::string_view a, std::string_view b) {
  const auto take_letter = [](std::string_view& name) {
    while (name.starts_with(' ') || name.starts_with('_')) name.remove_prefix(1);
    if (name.empty()) return -1;
    const int letter = std::tolower(static_cast<unsigned char>(name[0]));
    name.remove_prefix(1);
    return letter;
  };
  for (;;) {
    const int letter = take_letter(a);
    if (letter != take_letter(b)) return false;
    if (letter < 0) return true;
  }
}

/// Gives `cells` the header's length, if nothing is lost or made up by that.
Result<> fit_to_header(Cells& cells, const Header& header, Names free_text) {
  const std::size_t wanted = header.names.size();
  if (cells.size() > wanted && !header.has_quoting) {
    if (const auto column = header.find(free_text)) {
      const auto rest = cells.begin() + static_cast<std::ptrdiff_t>(*column) + 1;
      cells.erase(rest, rest + static_cast<std::ptrdiff_t>(cells.size() - wanted));
    }
  }
  while (cells.size() > wanted && cells.back().empty()) cells.pop_back();
  while (cells.size() < wanted && header.names[cells.size()].empty()) cells.emplace_back();
  if (cells.size() == wanted) return {};
  return fail(ErrorCode::Invalid,
              formatted("the row has {}, and the header has {}",
                        count_of(std::ssize(cells), "cell"), wanted),
              cells.size() < wanted
                  ? "if the file was cut short, copy it again; otherwise mend or remove the line"
                  : formatted("look for a stray {}", quote({&header.delimiter, 1})));
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

Records read_records(std::string_view text, char delimiter, std::size_t most) {
  const auto is_blank = [](std::string_view cell) { return trim(cell).empty(); };
  Splitter splitter(delimiter, true, false);
  Records records;
  Record row;
  for (int number = 1; !text.empty() && records.rows.size() < most; ++number) {
    const std::string_view line = take_line(text);
    if (row.line == 0 && is_blank(line)) continue;
    if (row.line == 0) row.line = number;
    if (!splitter.feed(line, row.cells)) continue;
    if (!std::ranges::all_of(row.cells, is_blank)) records.rows.push_back(std::move(row));
    row = {};
  }
  records.unclosed_line = row.line;
  return records;
}

std::optional<std::size_t> Header::find(Names columns) const {
  for (const std::string_view column : columns) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_same_name(names[i], column)) return i;
    }
  }
  return std::nullopt;
}

std::optional<Header> find_header(std::string_view text, Names known) {
  for (int number = 1; number <= lowest_header && !text.empty(); ++number) {
    const std::string_view line = take_line(text).substr(0, longest_header);
    for (const char delimiter : {',', '|', ';', '\t'}) {
      // sacct quotes nothing, so a job's name may begin with a quotation mark.
      const bool has_quoting = delimiter != '|' || line.find('"') != std::string_view::npos;
      Header header{{}, delimiter, has_quoting, number, text};
      Splitter(delimiter, has_quoting).feed(line, header.names);
      const auto is_there = [&](std::string_view name) { return header.has({name}); };
      if (std::ranges::count_if(known, is_there) >= 2) return header;
    }
  }
  return std::nullopt;
}

std::string_view Row::text(Names columns) const {
  const auto column = header.find(columns);
  return column ? std::string_view(cells[*column]) : std::string_view();
}

bool Row::is_blank(Names columns) const {
  const Names blanks{"", "-", "None", "Unknown", "null", "NA", "N/A", "NaN"};
  const std::string_view cell = text(columns);
  return std::ranges::any_of(blanks, [&](auto blank) { return is_same_name(cell, blank); });
}

Result<std::optional<double>> Row::number(Names columns, double most) const {
  if (is_blank(columns)) return std::nullopt;
  std::string digits(text(columns));
  // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
  if (header.delimiter == ';') std::ranges::replace(digits, ',', '.');
  const auto parsed = parse_number(digits);
  if (parsed >= 0 && parsed <= most) return parsed;
  return refuse(columns, formatted("is not a number from 0 to {}", most),
                "write it as 1234.5, with no unit and no mark between thousands");
}

Result<std::optional<std::int64_t>> Row::count(Names columns, std::int64_t most) const {
  const auto parsed = TRY(number(columns, static_cast<double>(most)));
  if (!parsed) return std::nullopt;
  if (*parsed == std::floor(*parsed)) return std::llround(*parsed);
  return refuse(columns, "is not a whole number", "mend or remove the line");
}

Result<std::optional<Duration>> Row::seconds(Names columns) const {
  const auto parsed = TRY(number(columns, static_cast<double>(longest_duration / 1s)));
  if (!parsed) return std::nullopt;
  return Duration(std::llround(*parsed * 1000));
}

Result<std::optional<TimePoint>> Row::time(Names columns) const {
  if (is_blank(columns)) return std::nullopt;
  const std::string_view cell = text(columns);
  if (const auto epoch = parse_integer(cell)) {
    if (*epoch >= 0 && *epoch < latest_time.time_since_epoch() / 1s) return TimePoint(*epoch * 1s);
  } else if (cell.find(':') != std::string_view::npos) {
    const auto parsed = parse_time(cell.ends_with('Z') ? std::string(cell) : formatted("{}Z", cell))
                            .or_else([&](const Error& /*error*/) { return parse_time(cell); });
    if (parsed && *parsed >= TimePoint() && *parsed < latest_time) return *parsed;
  }
  return refuse(columns, "is not a date and time between 1970 and 2200",
                "write it as 2026-03-01 09:30:00; a spreadsheet may have rewritten it");
}

Failure Row::refuse(Names columns, std::string_view complaint, std::string hint) const {
  return fail_field(printable(header.names[header.find(columns).value_or(0)]),
                    formatted("{} {}", quote(text(columns)), complaint), std::move(hint));
}

Result<> for_each_row(const Header& header, Names free_text,
                      const std::function<Result<>(const Row&)>& use) {
  Splitter splitter(header.delimiter, header.has_quoting);
  Row row{header};
  int first_line = 0;  // Of the row being read.
  int number = header.line;
  for (std::string_view rest = header.body; !rest.empty();) {
    const std::string_view line = take_line(rest);
    ++number;
    if (first_line == 0 && trim(line).empty()) continue;
    if (first_line == 0) first_line = number;
    if (!splitter.feed(line, row.cells)) continue;
    if (row.cells != header.names && !std::ranges::all_of(row.cells, &std::string::empty)) {
      Result<> used =
          fit_to_header(row.cells, header, free_text).and_then([&] { return use(row); });
      if (!used) {
        used.error().line = first_line;
        return used;
      }
    }
    row.cells.clear();
    first_line = 0;
  }
  if (first_line == 0) return {};
  return fail({.message = "a quotation mark is never closed",
               .hint = "if the file was cut short, copy it again; otherwise mend the line",
               .line = first_line});
}

}  // namespace drover::formats::trace
