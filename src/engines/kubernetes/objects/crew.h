#pragma once

// An attempt's pods, in the groups that can be made from one template.

#include "engines/kubernetes/objects.h"
#include "engines/pod_environment.h"

namespace drover::engines::kubernetes {

/// Like pods of one role, with consecutive ranks. They are one Job, or a replica's Deployment.
struct Crew {
  const PoolConfig& pool;

  /// With the spec as its role sees it, and an empty value for each of `namespaces_secrets`.
  PodRequest request;
  std::set<std::string> namespaces_secrets;  ///< Each as NAME/KEY.

  os::Account owner;    ///< Only a name. Who a container's user is, is for its image to say.
  std::string attempt;  ///< AttemptPlan::name.
  std::string name;
  Member member;  ///< Its first.
  std::size_t first_rank = 0;
  std::size_t size = 1;
  std::shared_ptr<const std::vector<Endpoint>> endpoints;  ///< Of all the attempt's pods.

  [[nodiscard]] const WorkloadSpec& spec() const { return *request.spec; }
  [[nodiscard]] bool is_replica() const { return spec().type == WorkloadType::inference; }
  [[nodiscard]] bool is_in_gang() const { return endpoints->size() > 1; }
  [[nodiscard]] bool uses_mpi() const;
  [[nodiscard]] std::int64_t gpus() const;

  /// Whether its directory is the workload's volume.
  [[nodiscard]] bool has_claim() const;

  /// Whether the server fetches the outputs of its first pod, which no volume would keep.
  [[nodiscard]] bool gives_outputs() const;

  /// A run's own directory, or else the workload's.
  [[nodiscard]] std::string work_dir() const;

  /// Whether the runner is its main container's first process.
  [[nodiscard]] bool has_runner() const;
  [[nodiscard]] bool fetches_sources() const;
  [[nodiscard]] bool has_sources_container() const;
  [[nodiscard]] bool has_setup() const;

  /// It refers to this crew.
  [[nodiscard]] AttemptView view() const;
};

/// By rank. It refuses an attempt that cannot run on Kubernetes.
Result<std::vector<Crew>> crews_of(const PodRequest& request, const PoolConfig& pool);

}  // namespace drover::engines::kubernetes
