#pragma once

// What `update` says, and how it follows an inference workload's rollout.

#include <string>

#include "client/client.h"

namespace drover::cli {

/// What becomes of the revision that an update has just made.
std::string update_text(const WorkloadReport& workload);

/// For one whose last rollout failed.
std::string dropping_text(const ServingReport& serving);

/// Waits until no rollout is under way. The exit status is 0 only if the update's is in force.
Result<int> follow_rollout(client::Client& client, const client::WorkloadReply& updated,
                           bool as_json);

}  // namespace drover::cli
