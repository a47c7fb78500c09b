#pragma once

#include <algorithm>

#include "base/time.h"

namespace drover::engines::slurm {

/// How long to pause between listings: briefly while Drover's own jobs are changing, up to the
/// interval while they are not, and longer while Slurm does not answer.
class Cadence {
 public:
  void set_interval(Duration interval) { interval_ = interval; }

  void note_listing(Duration length, bool has_news) {
    failures_ = 0;
    listing_time_ = length;
    pause_ = has_news ? quickest() : std::clamp(pause_ * 2, quickest(), interval_);
  }
  void note_failure() { pause_ = interval_ * (1 << std::min(failures_++, most_doublings)); }

  /// Slurm has just been told something.
  void hasten() {
    if (failures_ == 0) pause_ = quickest();
  }

  [[nodiscard]] Duration pause() const { return pause_; }

  /// In a row.
  [[nodiscard]] int failures() const { return failures_; }

 private:
  static constexpr int most_doublings = 3;

  /// Haste never gives more than a tenth of the time to listing, however large the cluster.
  [[nodiscard]] Duration quickest() const {
    return std::min(interval_, std::max<Duration>(1s, listing_time_ * 10));
  }

  Duration interval_{};
  Duration pause_{};
  Duration listing_time_{};
  int failures_ = 0;
};

}  // namespace drover::engines::slurm
