#pragma once

// What a pod's status says of its work. No I/O.

#include "engines/engine.h"
#include "engines/kubernetes/mirror.h"
#include "engines/kubernetes/notes.h"
#include "protocol/messages.h"

namespace drover::engines::kubernetes {

/// When the first of the workload's own containers began.
std::optional<TimePoint> start_of_work(const SeenPod& pod);

/// When the last of them ended, unless one still runs.
std::optional<TimePoint> end_of_work(const SeenPod& pod);

/// A replica's pod as if the instance of its main container with that restartCount were the only.
SeenPod as_instance(SeenPod pod, int restarts);

/// Set as soon as its main container has ended or never will run; the pod may take longer to be
/// over. `known` is from earlier looks, and `last_heard` stands in for an unknown end.
std::optional<PodEnding> ending_of_pod(const SeenPod& pod, const Events& events,
                                       const SeatedPod& known, TimePoint last_heard);

/// An eviction, a preemption, a deletion, a deadline, or a kubelet's refusal.
std::optional<Upset> upset_of_pod(const SeenPod& pod, bool preemptible, TimePoint last_heard);

/// A pod that is held for a failure which its runner claims.
Observation as_held(const protocol::Progress& progress, TimePoint started_at);

Observation as_exit(const PodEnding& ending);

/// For a pod that left no totals: those that its stream last told, if they cover most of its time.
std::optional<Consumption> totals_from_stream(const SeenPod& pod, const PodEnding& ending,
                                              const Consumption& heard);

/// Gives an attempt's exit the upset as its reason, and takes off what is then not charged.
void blame_upset(const Upset& upset, Observation& exit);

}  // namespace drover::engines::kubernetes
