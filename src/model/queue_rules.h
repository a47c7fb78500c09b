#pragma once

#include "model/organization.h"

namespace drover {

/// What a spec comes to, once its type's and its queue's defaults are applied.
struct Terms {
  Category category = Category::Build;
  Priority priority = Priority::medium;
  bool preemptible = false;
  std::vector<std::string> pools;  ///< Its own, or else its queue's; empty for any.
  std::vector<std::string> warnings;
};

/// Routes a spec, whose project is set, to its queue, fills in that queue's defaults, and refuses
/// what the queue does not allow `user`.
Result<Terms> apply_queue_rules(WorkloadSpec& spec, const std::string& user, const Config& config,
                                const Organization& organization);

}  // namespace drover
