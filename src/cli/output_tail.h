#pragma once

#include <string>
#include <string_view>

namespace drover::cli {

/// The end of a workload's output. The runner writes there why a command did not start, and the
/// workload's message says the same.
class OutputTail {
 public:
  /// `stream` is where the output goes.
  explicit OutputTail(int stream);

  void add(std::string_view bytes);

  /// `message` without what the runner has just said, if that went where standard error goes.
  [[nodiscard]] std::string without_repeat(std::string message) const;

 private:
  bool goes_with_errors_;
  std::string tail_;
};

}  // namespace drover::cli
