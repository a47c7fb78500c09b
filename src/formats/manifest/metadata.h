#pragma once

// Names, labels, and what other schedulers' labels and annotations ask for.

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

/// Takes out what a cluster adds to an object's metadata.
void drop_bookkeeping(Value& metadata);

/// A workload's own metadata. Its `annotations` are left for a kind that is a pod, or warn_of_rest.
Result<> read_metadata(Reading& reading, Value& metadata);

/// Reads the queue, priority and so on, and takes their labels and annotations out of these maps.
Result<> read_scheduling(Reading& reading, Value& labels, Value& annotations);

void read_priority_class(Reading& reading, const Value& name);

/// Names the queue or the project as `label` would. The server settles which it has.
void read_queue_label(Reading& reading, std::string_view label, const Value& name);

/// `suspend`, which under Kueue only means that the work waits for its turn.
Result<> read_suspend(Reading& reading, Value& map);

}  // namespace drover::formats::manifest
