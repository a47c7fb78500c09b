#pragma once

// The columns of a sweep's table of results, the order of its rows, and how its cells are written.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace drover::sweep {

struct ResultColumn {
  enum class Kind : std::uint8_t { run, phase, reason, exit_code, run_seconds, parameter, result };

  Kind kind = Kind::run;
  std::string heading;    ///< No other column's.
  std::string name;       ///< A parameter's or a result's own.
  std::size_t place = 0;  ///< Of a parameter, among the parameters.
};

/// The heading of a last column, for the results that have none of their own.
inline constexpr std::string_view other_results = "otherResults";

/// Those of every sweep, then the parameters, then the results. A name that an earlier column has
/// is headed "parameter.NAME" or "result.NAME".
std::vector<ResultColumn> columns_of(const std::vector<std::string>& parameters,
                                     const std::vector<std::string>& results);

/// By its heading, or by those longer forms.
Result<ResultColumn> find_column(const std::vector<ResultColumn>& columns, std::string_view name);

/// A number as it is, even with a sign, and anything else as text that opens as no formula.
std::string csv_value(std::string_view text);

/// A number with the digits that it was given, or else text. "007" is text.
Value json_value(std::string_view text);

/// Sorts rows by one cell each. In either direction numbers come first, then texts, then empty
/// cells, and equal cells keep the order of their rows.
class RowOrder {
 public:
  /// Refuses once it holds too much text.
  Result<> add(std::int64_t row, std::string_view cell);
  std::vector<std::int64_t> sorted(bool descending) &&;

 private:
  enum class Kind : std::uint8_t { number, text, empty };
  struct Key {
    double number = 0;  ///< For a text, its value in `texts_`.
    std::int32_t row = 0;
    Kind kind = Kind::empty;
  };

  std::vector<Key> keys_;
  std::map<std::string, std::size_t, std::less<>> texts_;  ///< Numbered as they came.
  std::size_t text_bytes_ = 0;
};

}  // namespace drover::sweep
