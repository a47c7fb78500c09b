#pragma once

#include <functional>

#include "model/capabilities.h"
#include "model/queue_rules.h"
#include "store/changes.h"

namespace drover::control {

struct Owner {
  std::string name;
  std::uint32_t uid = 0;
  bool administrator = false;
  std::optional<Error> lack_of_account;  ///< Why their uid is `no_account`, if it is.
};

/// The pools that a policy leaves, the best first.
struct PoolOrder {
  std::vector<std::string> pools;
  std::string why;                   ///< A sentence for the workload's owner.
  std::optional<Duration> patience;  ///< For a shared pool's queue, before the next pool is tried.
};

/// Is given a spec whose project and queue are settled, and the pools that it could use. It gives
/// nothing if no policy applies, and refuses if the policy leaves no pool.
using OrderPools = std::function<Result<std::optional<PoolOrder>>(
    const WorkloadSpec& spec, const std::vector<std::string>& candidates)>;

/// What is settled before a spec is looked at.
struct Bounds {
  std::optional<Handover> kept;  ///< An update's, since a workload's files cannot move.
  std::optional<bool> on_kubernetes;
  OrderPools order_pools;
};

using CapabilitiesOf = std::function<Capabilities(const std::string& pool)>;

/// A spec that this server accepts, with its defaults filled in.
struct Submission {
  WorkloadHeader header;  ///< Without its id and time.
  store::StoredSpec spec;
  std::vector<Wait> waits;
  bool hold = false;
  bool limits_cpus = false;
  bool replaces_waits = false;  ///< For an update: its dependencies have changed.
  bool keeps_replicas = false;  ///< For an update: nothing that a replica is made from has.
  bool keeps_runs = false;      ///< For a sweep's update: nothing that a run is made from has.
  ReplicaRules replicas;
};

/// Checks a spec against the configuration, the organization and the engine, and fills in its name,
/// project and queue, and that queue's defaults. Whether it could ever fit is left to the control
/// loop, which knows the nodes.
Result<Terms> admit(WorkloadSpec& spec, const Owner& owner, const Config& config,
                    const Organization& organization, const CapabilitiesOf& capabilities_of,
                    const Bounds& bounds = {});

/// For a spec that was admitted, and whose dependencies name their workloads by id.
Submission submission_of(WorkloadSpec spec, const Terms& terms, const Owner& owner,
                         std::string uuid);

/// A stored spec after the merge patch of an `update` or a `copy`, to be admitted again. Use it in
/// place of merge_patch: what the old queue filled in follows a change of queue or of GPUs.
Result<WorkloadSpec> revised(const WorkloadSpec& stored, const Value& patch, const Config& config);

/// Refuses a project that the owner may not use.
Result<> check_project(const std::string& name, const Owner& owner,
                       const Organization& organization);

/// With the defaults of a workload's type as they were when it was submitted, as far as it shows
/// them.
Organization as_at_submission(Organization organization, const WorkloadHeader& header,
                              const WorkloadSpec& spec, const Config& config);

bool have_same_dependencies(const WorkloadSpec& one, const WorkloadSpec& other);

/// Refuses a new revision that changes what cannot change.
Result<> check_update(const WorkloadSpec& before, const WorkloadSpec& after);

}  // namespace drover::control
