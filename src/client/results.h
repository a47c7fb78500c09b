#pragma once

#include "client/client.h"
#include "model/results_report.h"

namespace drover::client {

struct ResultQuery {
  std::string phase;
  std::string sort_by;
  bool descending = false;
  Page page;

  // Not for CSV.
  bool with_statistics = true;
  std::vector<std::string> described;  ///< The results that get statistics; empty for all.
};

enum class ResultFormat { json, csv };

Result<Reply<SweepResults>> get_results(Client& client, std::string_view workload,
                                        const ResultQuery& query);

/// Every row unless the query has a limit, without holding them in memory.
Result<> export_results(Client& client, std::string_view workload, ResultQuery query,
                        ResultFormat format, const net::BodySink& sink);

}  // namespace drover::client
