#pragma once

#include <atomic>
#include <future>

#include "kube/client.h"

namespace drover::engines::kubernetes {

/// A kubelet looks out for a log's rotation only once it has reached the end of the file. After an
/// earlier one it waits at that end for ever. This finds out, on a thread of its own, whether that
/// may have befallen a followed reply, and then cuts it.
class StallWatch {
 public:
  /// `target` asks for the same log, with its times. `cut` is the reply's.
  StallWatch(const kube::Client& client, std::string target, net::StopSignal& cut)
      : client_(client), target_(std::move(target)), cut_(cut) {}
  ~StallWatch() {
    if (over_) over_->raise();
  }

  /// Around the work on each piece of the reply, with the log's LogMark::output and its time after.
  void begin_piece() { quiet_since_ = net::never; }
  void end_piece(std::int64_t output, std::int64_t nanoseconds);

  /// Then all of the rotated file has been read.
  [[nodiscard]] bool has_cut() const { return has_cut_; }

 private:
  void watch(const net::StopSignal& over);

  const kube::Client& client_;
  const std::string target_;
  net::StopSignal& cut_;
  std::optional<net::StopSignal> over_;                   ///< It takes a descriptor.
  const net::Deadline until_ = net::Clock::now() + 2min;  ///< By then the kubelet has caught up.
  std::atomic<net::Deadline> quiet_since_ = net::never;
  std::atomic<std::int64_t> nanoseconds_ = 0;
  std::atomic<bool> has_cut_ = false;
  std::future<void> thread_;
};

}  // namespace drover::engines::kubernetes
