#include "model/pod_policy.h"

#include <algorithm>

#include "base/text.h"
#include "model/gang.h"
#include "model/pod_security.h"
#include "model/secret_uses.h"

namespace drover {
namespace {

/// A field that is Drover's to settle, and what to do instead.
struct Settled {
  std::string_view key;
  std::string_view hint;
};

constexpr Settled settled_in_pod[] = {
    {"nodeName", "name a pool, or give a nodeSelector"},
    {"schedulingGates", "submit it with hold, and resume it when it may start"},
    {"priorityClassName", "give the workload a priority"},
    {"resourceClaims", "ask for GPUs with resources.gpus"},
    {"resources", "use the workload's own resources"},
    {"overhead", "use the workload's own resources"},
    {"ephemeralContainers", "use drover exec"},
    {"activeDeadlineSeconds", "give the workload a timeLimit"},
    {"terminationGracePeriodSeconds", "give the workload a gracePeriod"}};

constexpr Settled settled_in_container[] = {
    {"image", "give it as the image of the workload, or of one of its containers"},
    {"command", "give it as the command of the workload, or of one of its containers"},
    {"args", "give them as the args of the workload, or of one of its containers"},
    {"workingDir", "give it as startIn"},
    {"restartPolicy", "give the workload retries"},
    {"restartPolicyRules", "give the workload retries"},
    {"resources.claims", "ask for GPUs with resources.gpus"}};

Failure forbid(const FragmentPart& part, std::string_view why, std::string_view hint) {
  return fail_field(part.field, why, std::string(hint), ErrorCode::Forbidden);
}

Result<> check_settled(const FragmentPart& parent, const Settled& settled) {
  const FragmentPart part = parent.at(settled.key);
  if (part.text().empty() && part.value.items.empty()) return {};
  return forbid(part, "this is for Drover to settle", settled.hint);
}

Result<> check_name(std::string_view field, std::string_view name) {
  if (!name.starts_with(own_object_prefix)) return {};
  return fail_field(field,
                    formatted("{} begins with {}, as the names of Drover's own objects do",
                              quote(name), own_object_prefix),
                    "use another name", ErrorCode::Forbidden);
}

/// Kubernetes refers to objects in many places, and adds more. But all have one of a few keys.
Result<> check_references(const FragmentPart& part) {
  if (is_among(part.key(),
               "name secretName claimName volumeName serviceAccountName serviceAccount")) {
    TRY(check_name(part.field, part.text()));
  }
  for (const FragmentPart& item : part.items()) TRY(check_references(item));
  return {};
}

Result<> check_metadata(const FragmentPart& metadata, std::string_view allowed) {
  for (const FragmentPart& part : metadata.items()) {
    if (!is_among(part.key(), allowed)) {
      return forbid(part, "this is for Drover to settle", "remove it");
    }
    for (const FragmentPart& entry : part.items()) {
      const std::string& key = entry.key();
      if (key.starts_with("drover/") || key.starts_with("batch.kubernetes.io/") ||
          is_among(key, "job-name controller-uid pod-template-hash")) {
        return forbid(entry, "Drover and Kubernetes find their pods by it", "use another name");
      }
      // Some schedulers and runtimes give out devices by annotation.
      if (part.key() == "annotations" && (is_among(key, "gpu-fraction gpu-memory") ||
                                          key.find("cdi.k8s.io/") != std::string::npos)) {
        return forbid(entry, "it would give devices that no quota counts",
                      "ask for GPUs with resources.gpus");
      }
    }
  }
  return {};
}

Result<> check_container(const FragmentPart& container, const std::vector<std::string>& names,
                         const PoolConfig& pool) {
  const FragmentPart name = container.at("name");
  if (std::ranges::count(names, name.text()) == 0) {
    return fail_field(name.field, "the workload has no container " + quote(name.text()),
                      "add it to the workload's containers, or " + suggest(name.text(), names));
  }
  for (const Settled& settled : settled_in_container) TRY(check_settled(container, settled));
  for (const FragmentPart& resource : resources_in(container)) {
    const std::string& key = resource.key();
    if (is_among(key, "cpu memory") || key == pool.gpu_resource || is_accelerator(key)) {
      return forbid(resource, "no quota would count it, and nobody would pay for it",
                    "use the workload's own resources: gpus, cpus and memory");
    }
  }
  for (const FragmentPart& variable : container.at("env").items()) {
    if (variable.at("name").text() != visible_gpus_variable) continue;
    return forbid(variable.at("name"), "it would show GPUs that are not the pod's",
                  "ask for GPUs with resources.gpus");
  }
  return {};
}

Result<> check_scheduling(const FragmentPart& spec, const PoolConfig& pool) {
  const FragmentPart scheduler = spec.at("schedulerName");
  if (!scheduler.text().empty() && scheduler.text() != "default-scheduler" &&
      scheduler.text() != value_at(pool.pod_template.value, "spec.schedulerName").text) {
    return forbid(scheduler, "the scheduler is the pool's to choose",
                  "remove it: Drover starts a workload's pods together, and keeps the quotas");
  }
  for (const FragmentPart& label : spec.at("nodeSelector").items()) {
    const auto own = pool.node_selector.find(label.key());
    if (own == pool.node_selector.end() || own->second == label.text()) continue;
    return fail_field(label.field,
                      formatted("the nodes of pool {} have {}", pool.name, quote(own->second)),
                      "remove it, or name another pool", ErrorCode::Unsupported);
  }
  return {};
}

std::vector<std::string> container_names_of(const WorkloadSpec& spec, const FragmentPart& pod) {
  std::vector<std::string> names{std::string(main_container)};
  for (const PodRole& role : roles_of(spec)) {
    const bool is_unused_so_far = pod.field == "kubernetes.pod" && role.containers.empty();
    if (pod_fragment_of(spec, role.name).field != pod.field && !is_unused_so_far) continue;
    for (const SideContainer& side : role.containers.empty() ? spec.containers : role.containers) {
      if (std::ranges::count(names, side.name) == 0) names.push_back(side.name);
    }
  }
  return names;
}

Result<> check_pod(const WorkloadSpec& spec, const FragmentPart& pod, PodSecurity level,
                   const PoolConfig& pool) {
  TRY(check_shape_of_pod(pod));
  TRY(check_pod_security(pod, level));
  TRY(check_metadata(pod.at("metadata"), "labels annotations"));
  for (const Settled& settled : settled_in_pod) TRY(check_settled(pod.at("spec"), settled));
  TRY(check_references(pod.at("spec")));
  const std::vector<std::string> names = container_names_of(spec, pod);
  for (const FragmentPart& container : containers_in(pod)) {
    TRY(check_container(container, names, pool));
  }
  return check_scheduling(pod.at("spec"), pool);
}

Result<> check_service(const FragmentPart& service, PodSecurity level) {
  for (const auto& [key, only] : {std::pair{"apiVersion", "v1"}, {"kind", "Service"}}) {
    const FragmentPart part = service.at(key);
    if (!part.is_given() || part.text() == only) continue;
    return forbid(part, formatted("it must be {}", only), "give only Services here");
  }
  const FragmentPart name = service.at("metadata.name");
  if (name.text().empty()) return fail_field(name.field, "it is missing", "name the Service");
  TRY(check_name(name.field, name.text()));
  TRY(check_metadata(service.at("metadata"), "name labels annotations"));
  TRY(check_settled(service, {"spec.selector", "remove it: it selects the workload's pods"}));
  if (level == PodSecurity::privileged) return {};
  const FragmentPart type = service.at("spec.type");
  if (type.is_given() && type.text() != "ClusterIP") {
    return beyond_level(type.field, "a Service of type " + quote(type.text()), level);
  }
  const FragmentPart addresses = service.at("spec.externalIPs");
  if (addresses.items().empty()) return {};
  return beyond_level(addresses.field, "taking an address's traffic", level);
}

}  // namespace

Result<> check_pod_policy(const WorkloadSpec& spec, PodSecurity level, const PoolConfig& pool) {
  for (const FragmentPart& pod : pod_fragments_of(spec)) TRY(check_pod(spec, pod, level, pool));
  for (const FragmentPart& service : service_fragments_of(spec)) TRY(check_service(service, level));
  // One that is named NAME/KEY may be read from the namespace.
  for (const SecretUse& use : secret_uses(spec)) {
    if (is_key_of_secret(use.name)) TRY(check_name(use.field, use.name));
  }
  return {};
}

}  // namespace drover
