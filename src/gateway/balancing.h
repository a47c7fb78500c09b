#pragma once

// A request to an inference workload, on its way to one of the replicas.

#include "gateway/forwarding.h"
#include "gateway/refusal.h"
#include "serving/errand.h"

namespace drover::gateway {

struct Balancing {
  net::Exchange& exchange;
  const Site& site;
  engines::PortLinks& port_links;
  const net::StopSignal& stop;

  /// Waits for a replica if it must, and carries the request there. Gives what became of it, unless
  /// it was denied one.
  tl::expected<Forwarded, serving::Denial> pass_on(serving::Balancer& balancer,
                                                   int most_open) const;
};

/// For a denial that is not of a closed service. Only `in_detail` tells what keeps a replica from
/// starting, or from answering.
Refusal refusal_for(const serving::Denial& denial, const Workload& workload, bool in_detail);
Refusal refusal_for(const Forwarded& failure, const Workload& workload, bool in_detail);

}  // namespace drover::gateway
