#pragma once

// What a queue fills into a spec, and the amounts that its rules "for each GPU" come to.

#include "model/config.h"

namespace drover {

/// A pod's GPUs. Nothing if it asks by memory, and the configuration does not say how large the
/// cards of its pools are. Of several sizes the smallest counts.
std::optional<Milli> gpus_of_pod(const ResourceRequest& pod, const WorkloadSpec& spec,
                                 const QueueConfig& queue, const Config& config);

/// `each` times `gpus`, within what a spec may ask for.
Milli cpus_for(Milli gpus, Milli each);
Bytes memory_for(Milli gpus, Bytes each);

/// What a queue's maximum comes to: never less than the one CPU that a pod counts for by default.
Milli most_cpus_for(Milli gpus, Milli each);

/// Sets the time limit, CPUs and memory that the spec leaves out. A burstable pod is held to the
/// queue's maxima.
void fill_queue_defaults(WorkloadSpec& spec, const QueueConfig& queue, const Config& config);

/// A stored spec without the values that its queue would fill in again.
WorkloadSpec without_queue_defaults(WorkloadSpec spec, const Config& config);

}  // namespace drover
