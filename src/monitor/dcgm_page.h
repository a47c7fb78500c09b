#pragma once

// What a dcgm-exporter says of its node's cards, and how that completes a pod's sample.

#include <set>

#include "base/result.h"
#include "monitor/dcgm_exporters.h"
#include "net/stream.h"

namespace drover::monitor {

struct DcgmCard {
  protocol::GpuSample figures;
  std::set<std::pair<std::string, std::string>> pods;  ///< By namespace and name.
};

/// Leaves out instances of MIG, and values that cannot be. A page with no card is an error, whose
/// message is to follow the exporter's name.
Result<std::vector<DcgmCard>> read_dcgm_page(std::string_view text);

/// Waits for the exporter, for seconds at most. An error is as of read_dcgm_page.
Result<std::vector<DcgmCard>> fetch_dcgm_page(const std::string& url, const net::StopSignal& stop);

/// The names of the fields that Drover reads, and that some card lacks.
std::vector<std::string> fields_lacking(const std::vector<DcgmCard>& cards);

/// Whether an exporter has anything to add.
bool lacks_gpu_figures(const protocol::Sample& sample);

/// Fills in what the sample lacks. What it then still lacks, `missing` explains.
void complete(protocol::Sample& sample, const GpuPlace& place,
              const Result<std::vector<DcgmCard>>& cards);

}  // namespace drover::monitor
