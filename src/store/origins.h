#pragma once

// The gateway's ports, and whose each one is or last was.

#include "store/queries.h"

namespace drover::store {

struct OriginPort {
  std::uint16_t port = 0;
  std::int64_t workload = 0;  ///< 0 once it has been given up.
  std::string connection;
  std::string user;
};

/// A port whose workload has ended or gone.
struct RestingPort {
  std::uint16_t port = 0;
  std::optional<TimePoint> ended_at;  ///< Nothing if the workload cannot run again.
};

Result<std::vector<OriginPort>> load_origin_ports(Database& database);

/// Adds or replaces.
Result<> put_origin_port(Database& database, const OriginPort& origin);

/// Those that have rested longest come first.
Result<std::vector<RestingPort>> resting_ports(Database& database);

/// The latest first. With no `name`, only those that have not ended.
Result<std::vector<Workload>> workloads_with_connections(Database& database,
                                                         const std::optional<std::string>& name);

}  // namespace drover::store
