#pragma once

#include "model/node.h"
#include "model/organization.h"

namespace drover {

/// What a spec comes to, once its type's and its queue's defaults are applied.
struct Terms {
  Category category = Category::Build;
  Priority priority = Priority::medium;
  bool preemptible = false;
  std::vector<std::string> pools;  ///< Its own, or else its queue's; empty for any with no workDir.
  Handover handover;
  std::vector<std::string> warnings;
  std::string policy;  ///< Why `pools` are in their order, if a policy chose it.
  std::optional<Duration> pool_patience;
};

/// The queue that a spec, whose project is set, is routed to. Null if it names an unknown one.
const QueueConfig* queue_for(const WorkloadSpec& spec, const Config& config,
                             const Organization& organization);

bool is_open_to(const QueueConfig& queue, const std::string& user, const std::string& project);

/// Routes a spec, whose project is set, to its queue, fills in that queue's defaults, and refuses
/// what the queue does not allow `user`.
Result<Terms> apply_queue_rules(WorkloadSpec& spec, const std::string& user, const Config& config,
                                const Organization& organization);

}  // namespace drover
