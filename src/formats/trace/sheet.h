#pragma once

// Tables of delimited text with a header.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace drover::formats::trace {

using Names = std::initializer_list<std::string_view>;

/// Removes the first line of `text`, and returns it without its end.
std::string_view take_line(std::string_view& text);

/// A finite decimal number and nothing else.
std::optional<double> parse_number(std::string_view text);

struct Record {
  int line = 0;  ///< On which it begins.
  std::vector<std::string> cells;
};

struct Records {
  std::vector<Record> rows;
  int unclosed_line = 0;  ///< Of a last row whose quotation mark is never closed.
};

/// The first `most` rows that are not blank, header or not. Spaces within quotes are kept.
Records read_records(std::string_view text, char delimiter, std::size_t most = SIZE_MAX);

/// Names match whatever their letter case, spaces and underscores.
struct Header {
  std::vector<std::string> names;
  char delimiter = ',';
  bool has_quoting = true;
  int line = 0;
  std::string_view body;  ///< The text below it.

  /// The position of the first of `columns` that is there.
  [[nodiscard]] std::optional<std::size_t> find(Names columns) const;
  [[nodiscard]] bool has(Names columns) const { return find(columns).has_value(); }
};

/// The first line near the top that holds two or more of `known`.
std::optional<Header> find_header(std::string_view text, Names known);

/// Each reader takes the first of `columns` that the table has. It gives nothing if there is none,
/// or if the cell is empty or holds a word such as None.
struct Row {
  const Header& header;
  std::vector<std::string> cells;

  [[nodiscard]] std::string_view text(Names columns) const;
  [[nodiscard]] bool is_blank(Names columns) const;
  [[nodiscard]] Result<std::optional<double>> number(Names columns, double most) const;
  [[nodiscard]] Result<std::optional<std::int64_t>> count(Names columns, std::int64_t most) const;
  [[nodiscard]] Result<std::optional<Duration>> seconds(Names columns) const;

  /// ISO 8601, in UTC unless it has a zone, or seconds since 1970.
  [[nodiscard]] Result<std::optional<TimePoint>> time(Names columns) const;

  /// "COLUMN: "its text" `complaint`".
  [[nodiscard]] Failure refuse(Names columns, std::string_view complaint, std::string hint) const;
};

/// Calls `use` for each row that is neither empty nor the header again, and gives errors their
/// line. Delimiters beyond the header's are taken as text of the column `free_text`, if any.
Result<> for_each_row(const Header& header, Names free_text,
                      const std::function<Result<>(const Row&)>& use);

}  // namespace drover::formats::trace
