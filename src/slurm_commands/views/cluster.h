#pragma once

// Partitions and nodes, as sinfo and scontrol show them.

#include "client/client.h"

namespace drover::slurm_commands {

struct Cluster {
  std::vector<QueueReport> queues;
  std::vector<PoolNodeReport> nodes;

  /// The nodes of a queue, or of all. A machine that is in several pools is one, with their sum
  /// unless it is a cluster's.
  [[nodiscard]] std::vector<NodeReport> machines(const QueueReport* queue = nullptr) const;
};

Result<Cluster> load_cluster(client::Client& client);

/// `hosts`, with the name of each pod of a live job replaced by that of its machine.
Result<std::vector<std::string>> machines_of(client::Client& client, const Cluster& cluster,
                                             std::vector<std::string> hosts);

/// "idle", "mixed" or "allocated", whether or not it is drained.
std::string_view load_of(const NodeReport& node);

/// Its cluster's state, such as "down"; empty if jobs can start there.
std::string_view outage_of(const NodeReport& node);

/// By Drover or by its cluster.
bool is_drained(const NodeReport& node);

/// Such as "mixed", "idle+drain" or "down".
std::string complete_state_of(const NodeReport& node);

/// "gpu:V100:8", or "(null)".
std::string gres_of(const NodeReport& node, bool in_use = false);

}  // namespace drover::slurm_commands
