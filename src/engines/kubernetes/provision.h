#pragma once

// Making and removing objects. Every call waits, is thread-safe, and is safe to repeat.

#include "engines/kubernetes/objects.h"
#include "kube/client.h"

namespace drover::engines::kubernetes {

/// One cluster, as one server has it.
struct Cluster {
  std::shared_ptr<kube::Client> client;
  Maker maker;
};

/// Makes the namespace at that level with Drover's rights in it, unless it is given; and puts the
/// runner there.
Result<> prepare_namespace(const Cluster& cluster, const KubernetesPlace& place, PodSecurity level);

/// Only puts the runner there.
Result<> provide_runner(const Cluster& cluster, const std::string& name_space);

/// The level that a namespace enforces; baseline if it names none.
Result<PodSecurity> level_of_namespace(const Cluster& cluster, const std::string& name_space);

/// Removes this server's runners from a namespace, but for those that its pods or Deployments use.
/// It must not overlap with `prepare_namespace` and the making of what needed that.
Result<> remove_unused_runners(const Cluster& cluster, const std::string& name_space);

/// Makes those that are missing. Unavailable means that it is to be tried again.
Result<> make_objects(const Cluster& cluster, const AttemptObjects& objects);

/// For Engine::vet: the cluster's own refusal, by a dry run; and what will not be as asked.
Result<Verdict> vet(const Cluster& cluster, const PodRequest& request, const PoolConfig& pool);

// For Engine::objects and Engine::clear.
Result<std::vector<Value>> live_objects(const Cluster& cluster, const RemoteWorkload& workload);
Result<> clear_workload(const Cluster& cluster, const RemoteWorkload& workload);

}  // namespace drover::engines::kubernetes
