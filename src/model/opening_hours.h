#pragma once

#include <memory>
#include <optional>

#include "model/config.h"

namespace drover {

/// When a queue starts work. Cheap to copy; once made, it does no I/O.
class OpeningHours {
 public:
  /// Always open.
  OpeningHours() = default;

  /// From the queue's `window`, `days` and `timeZone`. An error names its key.
  static Result<OpeningHours> of(const QueueConfig& queue);

  [[nodiscard]] bool is_open(TimePoint time) const;

  /// The first moment after `time` at which it opens or closes; nothing if it is always open.
  [[nodiscard]] std::optional<TimePoint> next_change(TimePoint time) const;

 private:
  struct Rule;
  std::shared_ptr<const Rule> rule_;
};

}  // namespace drover
