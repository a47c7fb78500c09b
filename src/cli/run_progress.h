#pragma once

// How far the runs of a sweep or a profile have come.

#include <optional>
#include <string>
#include <utility>

#include "model/report.h"

namespace drover::cli {

struct RunProgress {
  RunCounts runs;
  std::int64_t not_needed = 0;  ///< Of the stopped ones.
  std::optional<TimePoint> expected_end;
  std::string obstacle;
  Phase phase = Phase::Pending;
};

/// "412/1000 runs (41%), 16 running, 2 failed, about 3m10s left". With a `width`, a bar comes first
/// if there is room for one.
std::string progress_line(const RunProgress& progress, TimePoint now, std::size_t width = 0);

/// On standard error: a bar if that is a terminal, and else a line for each tenth of the runs and
/// each new phase.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::string label);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { end_line(); }

  [[nodiscard]] Duration interval() const { return is_live_ ? 250ms : 1000ms; }

  void show(const RunProgress& progress);

  /// Before anything else is written there.
  void end_line();

 private:
  std::string label_;
  bool is_live_;
  bool is_drawn_ = false;
  std::optional<std::pair<std::int64_t, Phase>> shown_;
};

}  // namespace drover::cli
