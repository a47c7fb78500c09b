#pragma once

// What `drover simulate --history` asks the server for.

#include "client/client.h"
#include "simulator/setup.h"

namespace drover::cli {

/// The workloads that the caller may see, with a job for each run of an array.
Result<Trace> fetch_history(client::Client& client);

/// The server's pools, queues, licences, departments and projects, as a document for read_setup.
Result<Value> fetch_setup(client::Client& client);

}  // namespace drover::cli
