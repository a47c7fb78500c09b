#include "engines/kubernetes/objects/pod_layers.h"

#include <algorithm>

#include "engines/kubernetes/architecture.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/pod_merge.h"
#include "engines/kubernetes/objects/pod_variables.h"
#include "engines/kubernetes/objects/pod_volumes.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

/// Where root is not allowed, the kubelet refuses an image unless a number says who runs it.
constexpr int usual_user = 1000;

template <class Change>
void for_each_container(Value& pod, const Change& change) {
  for (const char* list : {"spec.initContainers", "spec.containers"}) {
    for (Value& container : make_at(pod, list).items) change(container);
  }
}

void put_unless_given(Value& document, std::string_view path, Literal literal) {
  if (value_at(document, path).kind == Value::Kind::null) put(document, path, std::move(literal));
}

Value fixed_part_of(Value pod) {
  for_each_container(pod, [](Value& container) {
    std::erase_if(container.at("env").items, [](const Value& variable) {
      return !is_fixed_variable(value_at(variable, "name").text);
    });
    std::erase_if(container.at("volumeMounts").items, [](const Value& mount) {
      const std::string& path = value_at(mount, "mountPath").text;
      return path == shared_memory_dir || path == mpi_dir;
    });
  });
  return pod;
}

/// An fsGroup would become the group of every file there.
bool writes_to_other_claims(const Value& pod) {
  return std::ranges::count_if(value_at(pod, "spec.volumes").items, [](const Value& volume) {
           const Value* claim = volume.find("persistentVolumeClaim");
           return claim != nullptr && value_at(*claim, "readOnly").text != "true";
         }) > 1;
}

void restrict(Value& pod, bool has_claim) {
  Value& context = make_at(pod, "spec.securityContext");
  put(context, "runAsNonRoot", true);
  put_unless_given(context, "runAsUser", usual_user);
  put_unless_given(context, "seccompProfile.type", "RuntimeDefault");
  if (has_claim && !writes_to_other_claims(pod)) {
    put_unless_given(context, "fsGroup", usual_user);
    put_unless_given(context, "fsGroupChangePolicy", "OnRootMismatch");
  }
  for_each_container(pod, [](Value& container) {
    put(container, "securityContext.allowPrivilegeEscalation", false);
    put(container, "securityContext.capabilities.drop", list_of({"ALL"}));
  });
}

/// What is set up must belong to whoever uses it. A new volume is often root's alone.
void choose_users(Value& pod, const PodLayers& layers) {
  const Value mains = value_at(*container_named(pod, main_container), "securityContext");
  for_each_container(pod, [&](Value& container) {
    const std::string name = value_at(container, "name").text;
    if (name == contract::setup_container || name == contract::sources_container) {
      for (const char* key : {"runAsUser", "runAsGroup"}) {
        if (const Value* id = mains.find(key))
          put_unless_given(container.at("securityContext"), key, *id);
      }
    }
    if (name != contract::install_container || layers.level == PodSecurity::restricted) return;
    const bool is_pools_choice =
        value_at(layers.pools, "spec.securityContext.runAsUser").is_scalar();
    if (is_pools_choice || value_at(container, "securityContext.runAsUser").is_scalar()) return;
    const bool shuns_root = value_at(pod, "spec.securityContext.runAsNonRoot").text == "true";
    if (layers.has_claim) {
      put(container, "securityContext.runAsUser", 0);
      put(container, "securityContext.runAsNonRoot", false);
    } else if (shuns_root) {
      put(container, "securityContext.runAsUser", usual_user);
    }
  });
}

void fill_in(Value& pod) {
  Value& spec = pod.at("spec");
  const bool names_account = !value_at(spec, "serviceAccountName").text.empty() ||
                             !value_at(spec, "serviceAccount").text.empty();
  if (!names_account) put_unless_given(spec, "automountServiceAccountToken", false);
  // A Service named vllm would otherwise set VLLM_PORT in every pod of the namespace.
  put_unless_given(spec, "enableServiceLinks", false);
  if (value_at(spec, "hostNetwork").text == "true") {
    put_unless_given(spec, "dnsPolicy", "ClusterFirstWithHostNet");
  }
  for_each_container(pod, [](Value& container) {
    put_unless_given(container, "imagePullPolicy", "IfNotPresent");
    if (container.find("env") != nullptr) order_by_use(container.at("env"));
  });
}

}  // namespace

Value with_layers(const Value& own, const PodLayers& layers) {
  Value pod = own;
  merge_pod(pod, layers.defaults);
  merge_pod(pod, layers.workloads);
  merge_pod(pod, layers.pools);
  merge_pod(pod, fixed_part_of(own));
  fill_in(pod);
  for_each_container(pod, [&](Value& container) {
    // One that a pool adds has no runner.
    if (container_named(own, value_at(container, "name").text) != nullptr)
      expand_in_probes(container);
  });
  if (layers.level == PodSecurity::restricted) restrict(pod, layers.has_claim);
  choose_users(pod, layers);
  return pod;
}

Value layer_of_pool(const PoolConfig& pool) {
  Value layer = pool.pod_template.value;
  Value& labels = make_at(layer, "spec.nodeSelector");
  labels.set("kubernetes.io/os", Value::of("linux"));
  if (!own_architecture.empty()) labels.set("kubernetes.io/arch", Value::of(own_architecture));
  for (const auto& [key, value] : pool.node_selector) labels.set(key, Value::of(value));
  return layer;
}

}  // namespace drover::engines::kubernetes
