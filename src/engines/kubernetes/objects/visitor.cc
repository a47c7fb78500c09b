#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/pod_containers.h"
#include "engines/kubernetes/objects/pod_layers.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

/// A namespace's ResourceQuota may want these of every container.
Value few_resources() {
  return map_of({{"requests", map_of({{"cpu", "0"}, {"memory", "0"}})},
                 {"limits", map_of({{"cpu", "1"}, {"memory", "256Mi"}})}});
}

/// It goes where the pool's pods go, and has none of their devices.
Value layer_for_visitor(const PoolConfig& pool) {
  Value layer = layer_of_pool(pool);
  for (const char* key : {"containers", "initContainers", "resourceClaims", "volumes"}) {
    layer.at("spec").erase(key);
  }
  return layer;
}

}  // namespace

NewObject visitor_for(const RemoteWorkload& workload, const PoolConfig& pool, const Maker& maker,
                      PodSecurity level) {
  const PodVolumes volumes = PodVolumes::bare(*maker.runner, name_of_claim(workload.uuid));
  Value install = install_container_of(pool.helper_image, volumes);
  put(install, "resources", few_resources());
  Value main = map_of({{"name", main_container},
                       {"image", value_at(install, "image")},
                       {"command", runner_command(protocol::kubernetes::part::visit)},
                       {"env", value_at(install, "env")},
                       {"resources", few_resources()}});
  for (const Value& mount : volumes.of_others) append(main, "volumeMounts", mount);

  Value own = new_object(kinds::pod, workload.place.namespace_, "drover-visit-" + workload.uuid,
                         labels_of_workload(maker.server, workload.uuid))
                  .object;
  put(own, "spec.restartPolicy", "Never");
  put(own, "spec.terminationGracePeriodSeconds", 1);
  append(own, "spec.initContainers", std::move(install));
  append(own, "spec.containers", std::move(main));
  for (const Value& volume : volumes.volumes) append(own, "spec.volumes", volume);
  const Value nothing;
  const Value pools = layer_for_visitor(pool);
  return {kinds::pod.path(workload.place.namespace_),
          with_layers(own, {{}, nothing, pools, level, true})};
}

}  // namespace drover::engines::kubernetes
