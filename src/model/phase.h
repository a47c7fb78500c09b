#pragma once

#include "base/describe.h"

namespace drover {

BOOST_DEFINE_ENUM_CLASS(Phase, Creating, Pending, Initializing, Running, Degraded, Debugging,
                        Stopping, Stopped, Resuming, Deleting, Completed, Failed)

/// Why a workload is in its phase. docs/workloads.md says what each means.
BOOST_DEFINE_ENUM_CLASS(Reason,
                        // Pending
                        Resources, Priority, Dependency, BeginTime, BackOff, ArrayLimit,
                        NonPreemptibleOverQuota, OverLimit, UserLimit, Licenses, QueueClosed,
                        Drained, Preempting, NeverFits, EngineQueue, NextPool,
                        // Stopping, and the Pending that follows
                        Preempted, WindowEnded, Requeued,
                        // Stopping and Stopped
                        Cancelled, Restarting, Held, DependencyNeverSatisfied, Restored,
                        OutOfCredit, Lost, Idle, IdleGpus, TooManyFailures, NotNeeded,
                        // Failed, and Debugging
                        NonZeroExit, TimeLimit, OutOfMemory, NodeFailure, LaunchFailure, Evicted,
                        Unhealthy, OutOfGpuMemory,
                        // Running, and Degraded
                        Unreachable, Suspended, PodsMissing, Unready, ScaledToZero, Draining)

/// Stopped, Completed or Failed: nothing more happens until somebody asks.
constexpr bool has_ended(Phase phase) {
  return phase == Phase::Stopped || phase == Phase::Completed || phase == Phase::Failed;
}

/// Whether a run in this phase has a pod. See also Run::is_with_engine.
constexpr bool has_pod(Phase phase) {
  return phase == Phase::Initializing || phase == Phase::Running || phase == Phase::Degraded ||
         phase == Phase::Debugging || phase == Phase::Stopping;
}

}  // namespace drover
