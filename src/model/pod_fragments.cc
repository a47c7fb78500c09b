#include "model/pod_fragments.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace drover {
namespace {

FragmentPart fragment_of_role(const WorkloadSpec& spec, std::size_t number) {
  return {spec.distributed->roles[number].kubernetes_pod.value,
          formatted("distributed.roles[{}].kubernetesPod", number)};
}

std::size_t role_count(const WorkloadSpec& spec) {
  return spec.distributed ? spec.distributed->roles.size() : 0;
}

std::vector<FragmentPart> items_of_both(const FragmentPart& first, const FragmentPart& second) {
  std::vector<FragmentPart> items = first.items();
  std::ranges::move(second.items(), std::back_inserter(items));
  return items;
}

Result<> check_is_map(const FragmentPart& part) {
  if (!part.is_given() || part.value.kind == Value::Kind::map) return {};
  return fail_field(part.field, "it must be a map", "write it as in a Pod");
}

Result<> check_is_list_of_maps(const FragmentPart& part) {
  if (part.is_given() && part.value.kind != Value::Kind::list) {
    return fail_field(part.field, "it must be a list", "write it as in a Pod");
  }
  for (const FragmentPart& item : part.items()) TRY(check_is_map(item));
  return {};
}

Result<> check_shape_of_container(const FragmentPart& container) {
  for (const char* list : {"env", "envFrom", "ports", "volumeMounts"}) {
    TRY(check_is_list_of_maps(container.at(list)));
  }
  for (const char* map : {"resources", "resources.requests", "resources.limits"}) {
    TRY(check_is_map(container.at(map)));
  }
  return check_is_map(container.at("securityContext"));
}

}  // namespace

FragmentPart FragmentPart::at(std::string_view path) const {
  return {value_at(value, path), formatted("{}.{}", field, path)};
}

std::vector<FragmentPart> FragmentPart::items() const {
  std::vector<FragmentPart> parts;
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const Value& item = value.items[i];
    if (item.kind == Value::Kind::null) continue;
    parts.push_back({item, value.kind == Value::Kind::list
                               ? formatted("{}[{}]", field, i)
                               : formatted("{}.{}", field, printable(item.key))});
  }
  return parts;
}

std::vector<FragmentPart> pod_fragments_of(const WorkloadSpec& spec) {
  std::vector<FragmentPart> pods;
  if (!spec.kubernetes.pod.empty()) pods.push_back({spec.kubernetes.pod.value, "kubernetes.pod"});
  for (std::size_t i = 0; i < role_count(spec); ++i) {
    FragmentPart pod = fragment_of_role(spec, i);
    if (!pod.value.items.empty()) pods.push_back(std::move(pod));
  }
  return pods;
}

FragmentPart pod_fragment_of(const WorkloadSpec& spec, std::string_view role) {
  for (std::size_t i = 0; i < role_count(spec); ++i) {
    const PodRole& given = spec.distributed->roles[i];
    if (given.name == role && !given.kubernetes_pod.empty()) return fragment_of_role(spec, i);
  }
  return {spec.kubernetes.pod.value, "kubernetes.pod"};
}

std::vector<FragmentPart> service_fragments_of(const WorkloadSpec& spec) {
  std::vector<FragmentPart> services;
  services.reserve(spec.kubernetes.services.size());
  for (const Fragment& service : spec.kubernetes.services) {
    services.push_back({service.value, formatted("kubernetes.services[{}]", services.size())});
  }
  return services;
}

std::vector<FragmentPart> containers_in(const FragmentPart& pod) {
  return items_of_both(pod.at("spec.containers"), pod.at("spec.initContainers"));
}

std::vector<FragmentPart> resources_in(const FragmentPart& container) {
  return items_of_both(container.at("resources.limits"), container.at("resources.requests"));
}

bool is_accelerator(std::string_view resource) {
  const std::string name = to_lower(resource);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  return std::ranges::any_of(
      std::array{"gpu", "/mig-", "/tpu", "/npu", "/neuron", "/gaudi", "/ascend", "/mlu"}, has);
}

Result<> check_shape_of_pod(const FragmentPart& pod) {
  for (const FragmentPart& part : pod.items()) {
    if (!is_among(part.key(), "metadata spec")) {
      return fail_field(part.field, "a pod's template has only metadata and spec",
                        "put the pod's fields under spec");
    }
  }
  for (const char* map : {"metadata", "metadata.labels", "metadata.annotations", "spec",
                          "spec.nodeSelector", "spec.securityContext", "spec.affinity"}) {
    TRY(check_is_map(pod.at(map)));
  }
  for (const char* list : {"spec.containers", "spec.initContainers", "spec.volumes",
                           "spec.tolerations", "spec.imagePullSecrets"}) {
    TRY(check_is_list_of_maps(pod.at(list)));
  }
  std::set<std::string> names;
  for (const FragmentPart& container : containers_in(pod)) {
    const FragmentPart name = container.at("name");
    if (name.text().empty() || !names.insert(name.text()).second) {
      return fail_field(name.field, "each container must be named, and only once",
                        "the workload's own container is main");
    }
    TRY(check_shape_of_container(container));
  }
  return {};
}

}  // namespace drover
