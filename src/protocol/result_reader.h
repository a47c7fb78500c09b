#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/run_results.h"
#include "protocol/run.h"

namespace drover::protocol {

/// Picks the `name<TAB>value` lines out of any bytes, in bounded memory. A name keeps the place
/// where it first came, and the value that it last had.
class ResultReader {
 public:
  /// `room` is for the results as JSON, in bytes.
  explicit ResultReader(int room = usual_result_bytes) : room_(room), left_(room) {}

  void feed(std::string_view bytes);

  /// Takes a last line that has no end.
  void finish() { end_line(); }

  /// Passes over what is no result, and counts what is over a bound.
  void add(std::string_view name, std::string_view value);

  [[nodiscard]] const RunResults& results() const { return results_; }

  /// Empty unless a result was over a bound.
  [[nodiscard]] std::string warning() const;

 private:
  void end_line();

  int room_;
  std::int64_t left_;
  std::string line_;
  RunResults results_;
  std::int64_t dropped_ = 0;
  std::string first_dropped_;
};

}  // namespace drover::protocol
