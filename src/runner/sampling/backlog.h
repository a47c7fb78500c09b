#pragma once

#include <deque>
#include <vector>

#include "protocol/samples.h"

namespace drover::runner::sampling {

/// Samples that wait for a reader. Neighbours are merged to keep them few, so however long they
/// wait, they cover all of that time.
class Backlog {
 public:
  static constexpr std::size_t most_samples = 1000;

  /// What has been taken is kept for `memory`, in case its reader dies before storing it.
  explicit Backlog(Duration memory = {}) : memory_(memory) {}

  void add(protocol::Sample sample);
  [[nodiscard]] std::size_t size() const { return waiting_.size(); }

  /// Oldest first.
  std::vector<protocol::Sample> take();

  /// Has what is still kept wait again, for another reader.
  void rewind();

 private:
  void thin();

  Duration memory_;
  std::vector<protocol::Sample> waiting_;
  std::deque<protocol::Sample> taken_;
};

}  // namespace drover::runner::sampling
