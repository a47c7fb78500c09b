#pragma once

#include "engines/port_links.h"
#include "gateway/host_name.h"
#include "gateway/refusal.h"
#include "store/database.h"

namespace drover::gateway {

/// A connection and its workload, as they stood at one moment.
struct Application {
  Workload workload;
  ConnectionSpec connection;  ///< Of the latest revision.
  std::string label;
  std::optional<engines::PodAddress> address;  ///< Nothing if it cannot be reached now.

  /// Then it has replicas in place of an address.
  [[nodiscard]] bool is_service() const { return workload.type == WorkloadType::inference; }

  /// Why it has no address. Only `in_detail` gives the workload's message.
  [[nodiscard]] Refusal absence(bool in_detail) const;

  /// For when it has an address, and that gave `cause`.
  [[nodiscard]] Refusal silence(const Error& cause, bool in_detail) const;
};

Failure no_such_application();

/// Inside Store::read.
Result<Application> load_application(store::Database& database, const ApplicationId& id);

}  // namespace drover::gateway
