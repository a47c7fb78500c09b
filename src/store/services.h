#pragma once

// Inference workloads, as those see them who send them requests. Call these inside Store::read.

#include "model/serving.h"
#include "store/database.h"

namespace drover::store {

/// An attempt that has a pod.
struct Replica {
  std::int64_t position = 0;
  int attempt = 1;
  std::string key;
  int port = 0;            ///< 0 if it is in `port_variable`.
  bool is_probed = false;  ///< It has a startup or a readiness probe.

  bool passes_probes = false;  ///< Its command runs, and no probe has yet to pass or now fails.
  bool has_answered = false;   ///< Since State::note_answering.
  bool is_leaving = false;     ///< It is to get no more requests. See State::retire.
};

struct Service {
  Workload workload;
  ServingRules rules;
  std::string metrics_path;
  int desired = 0;
  bool is_stopped = false;  ///< No request will start a replica.
  bool is_rolling_out = false;
  std::vector<Replica> replicas;
};

/// Nothing if it is no inference workload, or has been deleted.
Result<std::optional<Service>> load_service(Database& database, std::int64_t id);

/// Those that have not ended, with or without replicas.
Result<std::vector<std::int64_t>> list_live_services(Database& database);

}  // namespace drover::store
