#include "app/doctor_kubernetes.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "app/doctor_exporters.h"
#include "app/doctor_pod_template.h"
#include "app/kubernetes_rights.h"
#include "base/random.h"
#include "base/text.h"
#include "engines/kubernetes/survey.h"
#include "model/kubernetes_names.h"

namespace drover::app {
namespace {

using Findings = std::vector<Finding>;

/// With scheduling gates, admission policies and the exec protocol that can close an input.
constexpr std::pair<std::int64_t, std::int64_t> oldest_version{1, 30};

constexpr auto install_rights =
    "have the cluster's administrator run `kubectl apply -k deploy/kubernetes/rights`";

/// Of the likes of "v1.34.3-eks-4096722".
bool is_too_old(std::string_view version) {
  const auto parts = split(version.substr(version.starts_with('v') ? 1 : 0), '.');
  if (parts.size() < 2) return false;
  return std::pair(parse_integer(parts[0]).value_or(INT64_MAX),
                   parse_integer(parts[1]).value_or(INT64_MAX)) < oldest_version;
}

class ClusterExamination {
 public:
  ClusterExamination(const kube::Client& client, const std::vector<PoolConfig>& pools,
                     Findings& findings)
      : client_(client), pools_(pools), findings_(findings) {}

  /// An error means that the cluster gave no answer, and that the rest was not checked.
  Result<> run(const std::vector<Project>& projects) {
    TRY(check_api_server());
    const bool can_watch = TRY(check_rights());
    TRY(check_namespaces(projects));
    if (can_watch) TRY(check_nodes());
    for (const PoolConfig& pool : pools_) {
      check_storage(pool);
      if (pool.pod_template.value.items.empty()) continue;
      findings_.push_back(examine_pod_template(client_, pool, open_namespace_));
    }
    return {};
  }

 private:
  void add(std::string check, Level level, std::string message, std::string hint = {}) {
    findings_.push_back({std::move(check), level, std::move(message), std::move(hint)});
  }

  Result<> check_api_server() {
    const Value about = TRY(client_.get("/version"));
    const Value own = TRY(client_.create(
        kube::path_of("authentication.k8s.io/v1", "selfsubjectreviews"), Value::map()));
    const std::string& version = value_at(about, "gitVersion").text;
    const bool is_old = is_too_old(version);
    add("kubernetes", is_old ? Level::error : Level::ok,
        formatted("{} answers, with Kubernetes {}, and knows Drover as {}", client_.server(),
                  version, value_at(own, "status.userInfo.username").text),
        is_old ? "Drover needs Kubernetes 1.30 or later" : "");
    return {};
  }

  Result<bool> check_rights() {
    const auto missing = TRY(missing_rights(client_, Rights::to_watch));
    if (missing.empty()) {
      add("rights", Level::ok, "Drover may follow the cluster's nodes and pods");
    } else {
      add("rights", Level::error, "in the whole cluster, Drover may not: " + join(missing, ", "),
          install_rights);
    }
    return missing.empty();
  }

  Result<> check_namespaces(const std::vector<Project>& projects) {
    const auto missing = TRY(missing_rights(client_, Rights::to_make_namespaces));
    if (missing.empty()) {
      std::set<std::string> prefixes;
      for (const PoolConfig& pool : pools_) {
        if (prefixes.insert(pool.namespace_prefix).second) check_prefix(pool.namespace_prefix);
      }
      check_confinement();
    } else {
      const bool is_needed =
          std::ranges::any_of(projects, [](const Project& each) { return !each.namespace_; });
      add("namespaces", is_needed ? Level::warning : Level::ok,
          "only projects with a namespace of their own can run, as Drover may not: " +
              join(missing, ", "),
          is_needed ? formatted("give each project one with `drover project update NAME "
                                "--namespace`, or {}",
                                install_rights)
                    : "");
    }
    // Drover's own all have the same role, so one of them speaks for the rest.
    bool has_seen_own = false;
    for (const Project& project : projects) {
      if (!project.namespace_ && has_seen_own) continue;
      const bool exists = TRY(check_namespace_of(project));
      has_seen_own |= exists && !project.namespace_;
    }
    return {};
  }

  [[nodiscard]] Result<Value> try_namespace(const std::string& prefix) const {
    Value trial;
    trial.at("metadata").set("name", Value::of(prefix + "doctor-" + to_hex(random_bytes(4))));
    make_at(trial, "metadata.labels")
        .set("pod-security.kubernetes.io/enforce", Value::of("baseline"));
    return client_.create(kube::path_of("v1", "namespaces"), trial, /*dry_run=*/true);
  }

  void check_prefix(const std::string& prefix) {
    const Result<Value> made = try_namespace(prefix);
    if (made) {
      return add("namespaces", Level::ok, "Drover may make those that begin with " + prefix);
    }
    add("namespaces", Level::error, made.error().message,
        "the pool's namespacePrefix must begin with the `prefix` of "
        "deploy/kubernetes/rights/policy.yaml");
  }

  void check_confinement() {
    if (!try_namespace("outside-")) return;
    add("namespaces", Level::warning,
        "no policy confines these credentials to Drover's own namespaces",
        "on a cluster that others use too, give Drover the account of deploy/kubernetes/rights");
  }

  /// Whether it exists.
  Result<bool> check_namespace_of(const Project& project) {
    const std::string name = namespace_of(project, pools_.front());
    const Result<Value> found = client_.get(kube::path_of("v1", "namespaces", {}, name));
    if (!found && !project.namespace_) return false;
    if (!found && found.error().code == ErrorCode::NotFound) {
      add("namespaces", Level::error,
          formatted("project {}: there is no namespace {}", project.name, name),
          "have the cluster's administrator make it, or change the project's namespace");
      return false;
    }
    const auto missing = TRY(missing_rights(client_, Rights::in_a_project, name));
    if (missing.empty()) {
      open_namespace_ = name;
      add("rights", Level::ok, formatted("project {}: Drover may work in {}", project.name, name));
    } else {
      add("rights", Level::error,
          formatted("project {}: in {}, Drover may not: {}", project.name, name,
                    join(missing, ", ")),
          formatted("{} and `kubectl apply -n {} -f deploy/kubernetes/existing-namespace.yaml`",
                    install_rights, name));
    }
    return true;
  }

  Result<> check_nodes() {
    const std::vector<Value> listed = TRY(client_.list(kube::path_of("v1", "nodes")));
    engines::kubernetes::Survey survey("");
    for (const Value& node : listed) survey.take_node(node, false);
    const std::vector<Node> all = survey.nodes(pools_);
    for (const PoolConfig& pool : pools_) {
      std::set<std::string> names;
      std::int64_t working = 0;
      std::int64_t gpus = 0;
      for (const Node& node : all) {
        if (node.pool != pool.name) continue;
        names.insert(node.name);
        working += node.outage.empty() ? 1 : 0;
        gpus += std::ssize(node.gpus);
      }
      // A shared pool may be one that grows from nothing.
      const Level if_idle = names.empty() && !pool.is_shared() ? Level::error : Level::warning;
      add("nodes", working > 0 ? Level::ok : if_idle,
          formatted("pool {} has {} of the cluster's {}, {} in service", pool.name,
                    std::ssize(names), count_of(std::ssize(listed), "node"), working),
          working > 0 ? ""
          : names.empty()
              ? "compare its nodeSelector with `kubectl get nodes --show-labels`; a node belongs "
                "to the first pool that selects it, and needs this machine's kind of processor"
              : "`drover node list` says why; a taint needs a toleration in the podTemplate");
      if (!names.empty()) check_gpus(pool, gpus, listed, names);
      examine_exporters(pool, all, findings_);
    }
    return {};
  }

  void check_gpus(const PoolConfig& pool, std::int64_t gpus, const std::vector<Value>& listed,
                  const std::set<std::string>& names) {
    if (gpus > 0) {
      return add("gpus", Level::ok,
                 formatted("pool {} has {} of {}", pool.name, gpus, pool.gpu_resource));
    }
    std::string hint = "if it should have GPUs, install their device plugin";
    for (const Value& node : listed) {
      if (!names.contains(value_at(node, "metadata.name").text)) continue;
      for (const Value& offer : value_at(node, "status.allocatable").items) {
        if (offer.text == "0" || offer.key.find("gpu") == std::string::npos) continue;
        hint = formatted("its nodes have {}; set its gpuResource to that", offer.key);
      }
    }
    add("gpus", Level::warning, formatted("pool {} has no {}", pool.name, pool.gpu_resource),
        std::move(hint));
  }

  void check_storage(const PoolConfig& pool) {
    if (pool.storage_class.empty()) {
      return add("storage", Level::warning,
                 formatted("pool {}: a working directory ends with its pod", pool.name),
                 "to keep results and resume from checkpoints, set the pool's storageClass");
    }
    const Result<Value> found =
        client_.get(kube::path_of("storage.k8s.io/v1", "storageclasses", {}, pool.storage_class));
    if (!found) {
      const bool is_missing = found.error().code == ErrorCode::NotFound;
      return add("storage", is_missing ? Level::error : Level::warning,
                 formatted("pool {}: {}", pool.name, found.error().message),
                 "`kubectl get storageclass` lists those that there are");
    }
    const bool keeps = value_at(*found, "reclaimPolicy").text == "Retain";
    add("storage", keeps ? Level::warning : Level::ok,
        formatted("pool {}: class {} is served by {}{}", pool.name, pool.storage_class,
                  value_at(*found, "provisioner").text,
                  keeps ? ", which keeps the volume of a deleted workload" : ""),
        keeps ? "use a class with reclaimPolicy Delete, or remove released volumes yourself" : "");
  }

  const kube::Client& client_;
  const std::vector<PoolConfig>& pools_;
  Findings& findings_;
  std::string open_namespace_;  ///< One in which Drover may make pods.
};

}  // namespace

Findings examine_kubernetes(const Config& config, const std::vector<Project>& projects) {
  std::map<kube::Source, std::vector<PoolConfig>> clusters;
  for (const PoolConfig& pool : config.pools) {
    if (pool.engine != EngineKind::kubernetes) continue;
    clusters[{pool.kubeconfig, pool.context}].push_back(pool);
  }
  const Result<os::Spawner> spawner = os::Spawner::start();
  if (!spawner) return {{"kubernetes", Level::error, spawner.error().message, "try again"}};
  Findings findings;
  for (const auto& [source, pools] : clusters) {
    const kube::Client client(source, [&](const os::Program& plugin) {
      return os::run_program(*spawner, {::geteuid()}, plugin);
    });
    const Result<> examined = ClusterExamination(client, pools, findings).run(projects);
    if (examined) continue;
    const Error& error = examined.error();
    findings.push_back({"kubernetes", Level::error,
                        formatted("pool {}: {}", pools.front().name, error.message),
                        error.hint.empty() ? "try its kubeconfig with kubectl" : error.hint});
  }
  return findings;
}

}  // namespace drover::app
