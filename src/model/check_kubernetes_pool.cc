// The keys of a pool that concern Kubernetes.

#include "base/image_name.h"
#include "base/text.h"
#include "model/config_checks.h"
#include "model/kubernetes_names.h"
#include "model/partitions.h"

namespace drover::config_checks {
namespace {

constexpr std::string_view own_keys =
    "kubeconfig context nodeSelector helperImage sourcesImage podTemplate gpuResource "
    "namespacePrefix storageClass storageSize sharedStorage startTimeout outputsTimeout "
    "outputsSize";

/// The first of `keys` that does not have its default; empty if all do.
std::string first_given(const PoolConfig& pool, std::string_view keys) {
  const Value given = to_value(pool);
  const Value usual = to_value(PoolConfig{});
  for (const std::string_view key : split(keys, ' ')) {
    if (write_json(value_at(given, key)) != write_json(value_at(usual, key))) {
      return std::string(key);
    }
  }
  return "";
}

Result<> check_keys_of_others(const PoolConfig& pool) {
  if (const std::string key = first_given(pool, "cpus memory gpus"); !key.empty()) {
    return fail_field(key, "Kubernetes says what a Kubernetes pool's nodes have",
                      "remove it; nodeSelector chooses the nodes");
  }
  if (!pool.partition.empty()) {
    return fail_field("partition", "a Kubernetes pool has none", "choose nodes with nodeSelector");
  }
  if (!pool.work_dir.empty()) {
    return fail_field("workDir", "a Kubernetes pool keeps working directories on volumes",
                      "remove it, and name a storageClass");
  }
  if (!pool.container_runtime) return {};
  return fail_field("containerRuntime", "the cluster's nodes have their own",
                    "remove it; podTemplate can name a runtimeClassName");
}

Result<> check_labels(const std::string& field, const std::map<std::string, std::string>& labels) {
  for (const auto& [key, value] : labels) {
    if (is_label_key(key) && is_label_value(value)) continue;
    return fail_field(field, quote(formatted("{}: {}", key, value)) + " cannot be a label",
                      "write it as nvidia.com/gpu.product: NVIDIA-H100, with at most 63 letters, "
                      "digits, -, _ and . in the name and in the value");
  }
  return {};
}

Result<> check_image(std::string_view field, const std::string& image) {
  if (is_image_file(image)) {
    return fail_field(field, "Kubernetes pulls images only from registries", "give one's name");
  }
  const auto name = parse_image_name(image);
  return name ? Result<>() : fail_field(field, name.error().message, name.error().hint);
}

Result<> check_keys(const std::string& field, const Value& part, std::string_view keys,
                    std::string_view hint) {
  if (part.kind != Value::Kind::null && part.kind != Value::Kind::map) {
    return fail_field(field, "it is not a map", std::string(hint));
  }
  for (const Value& item : part.items) {
    if (keys.empty() || is_among(item.key, keys)) continue;
    return fail_field(formatted("{}.{}", field, printable(item.key)), "a template has no such key",
                      std::string(hint));
  }
  return {};
}

/// The cluster judges the rest, at each submission.
Result<> check_template(const Value& pod) {
  constexpr std::string_view example = "write it as {spec: {runtimeClassName: nvidia}}";
  const Value& spec = value_at(pod, "spec");
  TRY(check_keys("podTemplate", pod, "metadata spec", example));
  TRY(check_keys("podTemplate.metadata", value_at(pod, "metadata"), "labels annotations",
                 "give only labels and annotations"));
  TRY(check_keys("podTemplate.spec", spec, "", example));
  for (const Value& item : spec.items) {
    if (!is_among(item.key, "nodeName restartPolicy hostname subdomain")) continue;
    return fail_field("podTemplate.spec." + item.key, "Drover sets it for each pod", "remove it");
  }
  for (const char* list : {"containers", "initContainers"}) {
    for (const Value& container : value_at(spec, list).items) {
      if (!value_at(container, "name").text.empty()) continue;
      return fail_field(formatted("podTemplate.spec.{}", list), "a container has no name",
                        "the workload's own container is named main");
    }
  }
  return {};
}

Result<> check_prefix(const std::string& prefix) {
  if (prefix.ends_with('-') && prefix.size() <= longest_namespace_prefix &&
      is_dns_label(prefix + 'a') && !prefix.starts_with("kube-")) {
    return {};
  }
  return fail_field("namespacePrefix", quote(prefix) + " cannot begin the names of namespaces",
                    formatted("give up to {} small letters, digits and -, with a - last, and not "
                              "kube-; `drover project update --namespace` names a whole one",
                              longest_namespace_prefix));
}

Result<> check_storage(const PoolConfig& pool) {
  if (pool.storage_class.empty()) {
    const std::string key = first_given(pool, "storageSize sharedStorage");
    if (key.empty()) return {};
    return fail_field(key, "the pool has no storageClass for it to apply to",
                      "name one, or remove it");
  }
  if (!is_dns_subdomain(pool.storage_class)) {
    return fail_field("storageClass", quote(pool.storage_class) + " cannot be a class's name",
                      "give one of those that `kubectl get storageclasses` lists");
  }
  if (pool.storage_size >= mebibytes(1)) return {};
  return fail_field("storageSize", "it is under 1Mi",
                    "give the size of each workload's volume, such as 20Gi");
}

}  // namespace

Result<> check_kubernetes_keys(const PoolConfig& pool) {
  if (!is_of_kubernetes(pool)) {
    const std::string key = first_given(pool, own_keys);
    if (key.empty()) return {};
    return fail_field(
        key,
        formatted("it is for a Kubernetes pool, and this has the {} engine", name_of(pool.engine)),
        "give the pool engine: kubernetes, or remove it");
  }
  TRY(check_keys_of_others(pool));
  for (const auto& [key, text] :
       {std::pair{"kubeconfig", pool.kubeconfig}, {"context", pool.context}}) {
    if (printable(text) != text) return fail_field(key, "it is not printable text", "mend it");
  }
  TRY(check_labels("nodeSelector", pool.node_selector));
  TRY(check_image("helperImage", pool.helper_image));
  if (!pool.sources_image.empty()) TRY(check_image("sourcesImage", pool.sources_image));
  TRY(check_template(pool.pod_template.value));
  if (!is_label_key(pool.gpu_resource) || pool.gpu_resource.find('/') == std::string::npos) {
    return fail_field("gpuResource", quote(pool.gpu_resource) + " cannot be a device's resource",
                      "give the name that its device plugin has, such as amd.com/gpu");
  }
  TRY(check_prefix(pool.namespace_prefix));
  TRY(check_storage(pool));
  if (pool.outputs_timeout < 1s) {
    return fail_field("outputsTimeout", "it must be at least 1s",
                      "give how long a pod may be kept for its outputs to be fetched, such as 5m");
  }
  if (pool.start_timeout >= 1s) return {};
  return fail_field("startTimeout", "it must be at least 1s",
                    "give how long an attempt's pods may take to be up, such as 15m");
}

Result<> check_prefix_is_apart(const PoolConfig& pool, const Config& config) {
  const std::string& own = pool.namespace_prefix;
  for (const PoolConfig& other : config.pools) {
    const std::string& theirs = other.namespace_prefix;
    if (!is_of_kubernetes(pool) || !is_of_kubernetes(other) || own == theirs ||
        !own.starts_with(theirs)) {
      continue;
    }
    return fail_field("namespacePrefix",
                      formatted("it begins with {}, the prefix of pool {}, so two projects could "
                                "get one namespace",
                                theirs, other.name),
                      "give both pools the same, or two that begin differently");
  }
  return {};
}

}  // namespace drover::config_checks
