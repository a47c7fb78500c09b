#pragma once

// Maps a described struct to columns named after its members. Numbers, times and quantities are
// integers, enumerators are their names, and anything larger is JSON.

#include "base/mapping.h"
#include "base/text.h"
#include "model/money.h"
#include "model/spec.h"
#include "store/database.h"

namespace drover::store {

template <class T>
Cell to_cell(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? to_cell(*value) : Cell{};
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, Priority>) {
    return static_cast<std::int64_t>(value);  // A priority is a number so that it sorts.
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, double>) {
    return value;
  } else if constexpr (std::is_same_v<T, TimePoint>) {
    return to_cell(value.time_since_epoch());
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Milli> || std::is_same_v<T, Bytes> ||
                       std::is_same_v<T, Money>) {
    return value.count;
  } else {
    return to_json(value);
  }
}

template <class T>
Result<> from_cell(const Row& row, int column, T& value) {
  if constexpr (requires { value.has_value(); }) {
    if (!row.is_null(column)) return from_cell(row, column, value.emplace());
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, Priority> ||
                       std::is_same_v<T, Duration>) {
    value = static_cast<T>(row.integer(column));
  } else if constexpr (std::is_enum_v<T>) {
    value = TRY(parse_enum<T>(row.text(column)));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = row.text(column);
  } else if constexpr (std::is_same_v<T, double>) {
    value = row.real(column);
  } else if constexpr (std::is_same_v<T, TimePoint>) {
    value = TimePoint(Duration(row.integer(column)));
  } else if constexpr (std::is_same_v<T, Milli> || std::is_same_v<T, Bytes> ||
                       std::is_same_v<T, Money>) {
    value.count = row.integer(column);
  } else {
    value = TRY(from_own_json<T>(row.text(column)));
  }
  return {};
}

template <class T>
inline constexpr int column_count = boost::mp11::mp_size<detail::MembersOf<T>>::value;

/// `"a", "b"`
template <class T>
std::string column_names() {
  std::vector<std::string> names;
  boost::mp11::mp_for_each<detail::MembersOf<T>>(
      [&](auto member) { names.push_back(formatted("\"{}\"", member.name)); });
  return join(names, ", ");
}

/// "?, ?"
inline std::string placeholders(int count) {
  return join(std::vector<std::string>(static_cast<std::size_t>(count), "?"), ", ");
}

template <class T>
void append_cells(Cells& cells, const T& record) {
  cells.reserve(cells.size() + column_count<T> + 2);
  boost::mp11::mp_for_each<detail::MembersOf<T>>(
      [&](auto member) { cells.push_back(to_cell(record.*member.pointer)); });
}

/// Reads the columns from `first` on, in the order of column_names.
template <class T>
Result<> read_columns(const Row& row, int first, T& record) {
  Result<> result;
  boost::mp11::mp_for_each<detail::MembersOf<T>>([&](auto member) {
    if (result) result = from_cell(row, first++, record.*member.pointer);
  });
  if (!result) return fail_damaged("of this home", result.error().message);
  return {};
}

/// Every row that "SELECT columns `rest`" gives.
template <class T>
Result<std::vector<T>> select(Database& database, std::string_view rest, const Cells& cells) {
  static const std::string columns = column_names<T>();
  std::vector<T> records;
  TRY(database.run(formatted("SELECT {} {}", columns, rest), cells,
                   [&](const Row& row) { return read_columns(row, 0, records.emplace_back()); }));
  return records;
}

}  // namespace drover::store
