#pragma once

// Reads traces. docs/simulate.md describes each format.

#include "model/report.h"
#include "model/trace.h"

namespace drover::formats {

/// All of a file or pipe, decompressed if it is compressed.
Result<std::string> read_decompressed(int file);

/// Tells the format by the content, however an editor saved it. Errors carry their line.
Result<Trace> read_trace(std::string_view bytes);

/// Adds one of Drover's own workloads, or counts why it gives no job.
Result<> add_workload(Trace& trace, const WorkloadReport& workload);

/// A table of tenants and their nodes.
Result<Tenants> read_tenants(std::string_view bytes);

}  // namespace drover::formats
