#pragma once

// A runner's record file: the claim and the exit of its latest pod, each as JSON in a block of its
// own. The blocks are written beforehand, so a full disk cannot keep a record out.

#include "protocol/messages.h"

namespace drover::protocol {

Result<> clear_records(int file);
Result<> write_record(int file, const Claim& claim);
Result<> write_record(int file, const Exit& exit);

/// A record that is torn, or an exit of an earlier pod, counts as not there.
Result<State> read_records(int file);

/// Where a runner that ends while no server is there leaves its pod's samples, as a list in JSON.
std::string backlog_path(const std::string& base);

/// Removes every file of a runner.
void remove_runner_files(const std::string& base);

}  // namespace drover::protocol
