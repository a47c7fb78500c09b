#include "engines/kubernetes/objects/node_choice.h"

#include <algorithm>

#include "base/kubernetes_quantity.h"
#include "base/text.h"
#include "engines/kubernetes/node_rules.h"
#include "engines/kubernetes/objects/literals.h"
#include "model/data_source.h"

namespace drover::engines::kubernetes {
namespace {

constexpr std::string_view required_terms =
    "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
constexpr std::string_view preferred_terms =
    "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution";

bool is_claimed(const FragmentPart& volume) {
  return volume.at("persistentVolumeClaim").is_given() || volume.at("ephemeral").is_given();
}

}  // namespace

bool has_unknown_needs(const Crew& crew) {
  // A volume may be on one node's disk, or in one zone.
  if (crew.has_claim() && !crew.pool.shared_storage) return true;
  const auto is_claim = [](const DataSource& source) { return !source.pvc.empty(); };
  if (crew.request.sources && std::ranges::any_of(crew.request.sources->list, is_claim))
    return true;

  const FragmentPart pod = pod_fragment_of(crew.spec(), crew.member.role);
  const auto is_set = [&](const char* path) { return !pod.at(path).value.items.empty(); };
  const auto has_needs = [](const FragmentPart& container) {
    const auto is_nodes = [](const FragmentPart& port) { return port.at("hostPort").is_given(); };
    return !resources_in(container).empty() ||
           std::ranges::any_of(container.at("ports").items(), is_nodes);
  };
  return is_set("spec.nodeSelector") || is_set("spec.affinity") ||
         is_set("spec.topologySpreadConstraints") || pod.at("spec.runtimeClassName").is_given() ||
         pod.at("spec.hostNetwork").is_true() ||
         std::ranges::any_of(pod.at("spec.volumes").items(), is_claimed) ||
         std::ranges::any_of(containers_in(pod), has_needs);
}

void send_to_node(const PlannedPod& planned, Value& pod) {
  if (planned.placement.node.empty()) return;
  const Value is_node = map_of({{"key", "metadata.name"},
                                {"operator", "In"},
                                {"values", list_of({planned.placement.node})}});
  if (!planned.is_pinned) {
    const Value term = map_of({{"matchFields", list_of({is_node})}});
    append(pod, preferred_terms, map_of({{"weight", 100}, {"preference", term}}));
    return;
  }
  if (value_at(pod, required_terms).items.empty()) append(pod, required_terms, Value::map());
  for (Value& term : make_at(pod, required_terms).items) append(term, "matchFields", is_node);
}

std::string unmet_field(const FragmentPart& pod, const Value& node) {
  for (const FragmentPart& wanted : pod.at("spec.nodeSelector").items()) {
    const Value* actual = value_at(node, "metadata.labels").find(wanted.key());
    if (actual == nullptr || actual->text != wanted.text()) return wanted.field;
  }
  Labels labels;
  for (const Value& label : value_at(node, "metadata.labels").items) labels[label.key] = label.text;
  if (!has_affinity_for(pod.at("spec").value, value_at(node, "metadata.name").text, labels)) {
    return pod.at("spec.affinity.nodeAffinity").field;
  }
  for (const FragmentPart& container : containers_in(pod)) {
    for (const FragmentPart& wanted : resources_in(container)) {
      const auto amount =
          parse_kubernetes_quantity(entry_of(node, "status.allocatable", wanted.key())).value_or(0);
      // A limit on a node's own disk may be over its size.
      const bool is_mere_limit = wanted.key() == "ephemeral-storage" &&
                                 container.at("resources.requests.ephemeral-storage").is_given() &&
                                 wanted.field.ends_with("limits.ephemeral-storage");
      if (!is_mere_limit && parse_kubernetes_quantity(wanted.text()).value_or(0) > amount) {
        return wanted.field;
      }
    }
  }
  return "";
}

Value release_patch(const PlannedPod& planned, const Value& pod) {
  Value patch;
  put(patch, "metadata.resourceVersion", value_at(pod, "metadata.resourceVersion"));
  for (const auto& [key, value] : planned.annotations) {
    make_at(patch, "metadata.annotations").set(key, Value::of(value));
  }
  append(patch, "spec.schedulingGates", map_of({{"name", scheduling_gate}, {"$patch", "delete"}}));
  // A patch replaces a list of terms as a whole.
  const Value& affinity = value_at(pod, "spec.affinity.nodeAffinity");
  if (!affinity.items.empty()) put(patch, "spec.affinity.nodeAffinity", affinity);
  send_to_node(planned, patch);
  return patch;
}

}  // namespace drover::engines::kubernetes
