#pragma once

// How far a sweep has come, in `get`, `wait` and `run`.

#include "client/client.h"

namespace drover::cli {

/// "412/1000 runs (41%), 16 running, 2 failed, about 3m10s left". With a `width`, a bar comes first
/// if there is room for one.
std::string progress_line(const WorkloadReport& sweep, TimePoint now, std::size_t width = 0);

/// "y = 3.51 +/- 0.12 after 40 runs; it stops at +/- 0.1". Empty without a stop rule.
std::string precision_text(const WorkloadReport& sweep);

/// Asks until the sweep is settled or `deadline` has passed. Meanwhile standard error has a bar if
/// it is a terminal, and else a line for each tenth of the runs and each new phase.
Result<client::WorkloadReply> follow_sweep(client::Client& client, client::WorkloadReply sweep,
                                           net::Deadline deadline = net::never);

}  // namespace drover::cli
