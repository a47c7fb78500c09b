#pragma once

#include <deque>

#include "base/frame.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// srun's part in PMIx: it joins the nodes' shares of each fence, and takes requests for a task's
/// data to that task's node.
class PmixRouter {
 public:
  struct Delivery {
    std::size_t node = 0;
    Frame frame;
  };

  explicit PmixRouter(const Layout& layout) : layout_(layout) {}

  /// What to send because of a frame::fence, frame::fetch or frame::answer.
  std::vector<Delivery> route(std::size_t sender, char channel, PmixMessage message);

 private:
  std::vector<Delivery> join_fence(PmixMessage share);

  const Layout& layout_;

  /// By the ranks that take part, and then by node. Fences of the same ranks end in order.
  std::map<std::vector<int>, std::map<int, std::deque<PmixMessage>>> fences_;
};

}  // namespace drover::slurm_commands::steps
