#pragma once

// The patterns of ${x?string("0.00")}, which are those of Java's DecimalFormat.

#include <optional>
#include <string>

#include "base/result.h"

namespace drover::sweep {

/// Whether `text` is written as 12, -0.5 or 1e-3 are, and is of a size that a pattern takes.
bool is_decimal(std::string_view text);

class NumberPattern {
 public:
  static Result<NumberPattern> parse(std::string_view text);

  /// Works on the decimal digits themselves, and rounds a tie to the even one. Text that is not a
  /// decimal is left as it is.
  [[nodiscard]] std::string format(std::string_view number) const;

 private:
  Result<> read_digits(std::string_view& text);
  Result<> read_exponent(std::string_view& text);
  Result<std::string> read_literal(std::string_view& text);

  std::string prefix_;
  std::string suffix_;
  int least_whole_ = 0;
  int least_decimals_ = 0;
  int most_decimals_ = 0;
  std::size_t group_ = 0;  ///< The digits between commas, if it has any.
  bool keeps_point_ = false;
  bool is_percentage_ = false;
  std::string exponent_mark_;  ///< Such as "E" or "e+"; empty if there is no exponent.
  std::size_t exponent_digits_ = 0;
};

}  // namespace drover::sweep
