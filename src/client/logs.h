#pragma once

#include "client/client.h"
#include "model/search_report.h"

namespace drover::client {

/// A stretch of one pod's log.
struct LogPiece {
  std::string bytes;
  std::int64_t attempt = 0;
  std::int64_t offset = 0;
  std::int64_t size = 0;  ///< Of the whole log.
};

// These read the first pod's log unless `log` names another, and ignore its `extent` and `merge`.

/// At most `length` bytes: those from `offset` on, or else the last.
Result<LogPiece> read_log_piece(Client& client, std::string_view workload, const LogQuery& log,
                                std::optional<std::int64_t> offset, std::int64_t length);

/// The page's offset is the byte from which to search.
Result<Reply<MatchList>> search_log(Client& client, std::string_view workload, const LogQuery& log,
                                    const std::string& text, Page page);

}  // namespace drover::client
