#pragma once

// A container's log as the kubelet serves it with `timestamps=true`. No I/O.

#include "base/mapping.h"

namespace drover::engines::kubernetes {

/// How far a log has been read. Lines may share a time, and those of the two streams may be a
/// little out of order, so it counts bytes from the first line that had the latest time.
struct LogPosition {
  std::int64_t nanoseconds = 0;  ///< Since 1970; 0 at the start.
  std::int64_t bytes = 0;
  std::string ending;  ///< The last few of them, if they are so many that the line may be split.

  /// For `sinceTime`; empty at the start.
  [[nodiscard]] std::string since() const;
};
DROVER_RECORD(LogPosition, (), nanoseconds, bytes, ending)

/// Takes the times off one reply's lines, and passes over what comes before a position.
class LogLines {
 public:
  explicit LogLines(LogPosition from);

  struct Output {
    bool follows_gap = false;  ///< The position was in a file that the kubelet has rotated away.
    std::string bytes;
  };
  Output feed(std::string_view bytes);

  /// What was held back, once nothing more can come.
  Output finish();

  /// After all the output so far.
  [[nodiscard]] const LogPosition& position() const { return position_; }

 private:
  enum class Stage : std::uint8_t { seeking, rejoining, copying };
  enum class Part : std::uint8_t { time, text, junk };

  void begin_line(std::int64_t time, Output& output);
  void take(std::string_view text, Output& output);
  void rejoin(std::string_view text, Output& output);
  void give_up_rejoining(Output& output);
  void emit(std::string_view text, Output& output);

  LogPosition position_;
  Stage stage_;
  Part part_ = Part::time;
  std::string prefix_;
  std::int64_t to_skip_ = 0;
  std::string held_;  ///< While rejoining, the first line so far.
  std::int64_t held_time_ = 0;
};

}  // namespace drover::engines::kubernetes
