#pragma once

// How far a sweep has come, in `get`, `wait` and `run`.

#include "client/client.h"

namespace drover::cli {

/// "y = 3.51 +/- 0.12 after 40 runs; it stops at +/- 0.1". Empty without a stop rule.
std::string precision_text(const WorkloadReport& sweep);

/// Asks until the sweep is settled or `deadline` has passed. Meanwhile it shows its progress.
Result<client::WorkloadReply> follow_sweep(client::Client& client, client::WorkloadReply sweep,
                                           net::Deadline deadline = net::never);

}  // namespace drover::cli
