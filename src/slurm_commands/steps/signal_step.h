#pragma once

#include "client/client.h"

namespace drover::slurm_commands {

/// Sends a signal to the tasks of one step of a running `job`, such as "12" or "12_3". KILL
/// cancels the step. NotFound if no such step is running.
Result<> signal_step(client::Client& client, const std::string& job, std::int64_t step, int signal);

}  // namespace drover::slurm_commands
