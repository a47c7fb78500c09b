#pragma once

// What the API says of the connections that a caller may open.

#include "model/report.h"

namespace drover {

/// Its Standing is its workload's.
struct ConnectionReport : Standing {
  std::int64_t workload = 0;
  std::string workload_name;
  std::string user;  ///< The workload's owner.
  std::string name;
  std::string url;

  // Only if one workload is named:
  std::optional<bool> ready;           ///< Whether its application listens.
  std::optional<ErrorDetail> problem;  ///< Why not. The code is Conflict if waiting is no use.
};
DROVER_RECORD(ConnectionReport, (Standing), workload, workload_name, user, name, url, ready,
              problem)

struct ConnectionList {
  std::vector<ConnectionReport> connections;
  std::int64_t total = 0;
};
DROVER_RECORD(ConnectionList, (), connections, total)

struct TicketRequest {
  std::string workload;
  std::string connection;  ///< May be empty if there is only one.
};
DROVER_RECORD(TicketRequest, (), workload, connection)

struct TicketReport {
  std::int64_t workload = 0;
  std::string connection;
  std::string link;  ///< It lets one browser in.
  TimePoint expires_at;
  std::string tunnel_host;  ///< The link's host through a tunnel to the server's own listener.
};
DROVER_RECORD(TicketReport, (), workload, connection, link, expires_at, tunnel_host)

}  // namespace drover
