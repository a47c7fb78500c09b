#include "engines/kubernetes/survey.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/architecture.h"
#include "engines/kubernetes/attempt_plan.h"
#include "engines/kubernetes/lookups.h"
#include "engines/kubernetes/node_rules.h"
#include "engines/kubernetes/objects/names.h"

namespace drover::engines::kubernetes {
namespace {

/// Time-slicing multiplies a node's GPUs, and other resources count in far smaller units.
constexpr std::int64_t most_gpus = 4096;

struct NodeRecord {
  Labels labels;
  Amounts allocatable;
  std::vector<Taint> taints;
  std::string address;
  std::string state;
  std::string outage;  ///< Whatever the pool.
  bool is_silent = false;

  bool operator==(const NodeRecord&) const = default;
};

struct Holding {
  bool is_own = false;
  std::string pool;  ///< Of an own pod, if it says.
  Amounts requests;

  bool operator==(const Holding&) const = default;
};

std::string text_in(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

std::int64_t amount_in(const Amounts& amounts, std::string_view name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? 0 : found->second;
}

void judge(NodeRecord& record, const Value& node) {
  const auto put_out = [&](std::string state, std::string_view why) {
    if (!record.outage.empty()) return;
    record.outage = why.empty() ? state : formatted("{}: {}", state, printable(why));
    record.state = std::move(state);
  };
  record.state = "ready";
  const Value& ready = condition_of(node, "Ready");
  const std::string& status = value_at(ready, "status").text;
  record.is_silent = status != "True" && status != "False";
  if (status != "True") put_out("not ready", value_at(ready, "message").text);
  if (value_at(node, "spec.unschedulable").text == "true") put_out("cordoned", "");
  for (const char* type : {"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}) {
    if (value_at(condition_of(node, type), "status").text == "True") put_out("unhealthy", type);
  }
}

NodeRecord record_of(const Value& node) {
  NodeRecord record{.allocatable = amounts_in(value_at(node, "status.allocatable"))};
  record.address =
      value_at(item_with(value_at(node, "status.addresses"), "type", "InternalIP"), "address").text;
  for (const Value& item : value_at(node, "metadata.labels").items) {
    record.labels[item.key] = item.text;
  }
  for (const Value& taint : value_at(node, "spec.taints").items) {
    const std::string& effect = value_at(taint, "effect").text;
    if (effect == "PreferNoSchedule") continue;
    record.taints.push_back({value_at(taint, "key").text, value_at(taint, "value").text, effect});
  }
  judge(record, node);
  return record;
}

/// The runner in each pod is this server's own.
bool can_run_runner(const Labels& labels) {
  const std::string system = text_in(labels, "kubernetes.io/os");
  const std::string architecture = text_in(labels, "kubernetes.io/arch");
  return (system.empty() || system == "linux") &&
         (architecture.empty() || own_architecture.empty() || architecture == own_architecture);
}

bool selects(const PoolConfig& pool, const std::string& name, const Labels& labels) {
  const auto is_on_node = [&](const auto& wanted) {
    return labels.contains(wanted.first) && text_in(labels, wanted.first) == wanted.second;
  };
  return pool.engine == EngineKind::kubernetes &&
         std::ranges::all_of(pool.node_selector, is_on_node) &&
         may_go_to(value_at(pool.pod_template.value, "spec"), name, labels);
}

/// NVIDIA's feature discovery names its labels after the resource, for MIG slices too.
std::vector<Gpu> gpus_of(const NodeRecord& record, const PoolConfig& pool) {
  Gpu gpu{.model = pool.gpu_model};
  for (const std::string& key :
       {pool.gpu_resource + ".product", std::string("cloud.google.com/gke-accelerator")}) {
    if (gpu.model.empty()) gpu.model = text_in(record.labels, key);
  }
  const auto size = parse_integer(text_in(record.labels, pool.gpu_resource + ".memory"));
  gpu.memory =
      pool.gpu_memory.value_or(mebibytes(std::clamp<std::int64_t>(size.value_or(0), 0, INT32_MAX)));
  const std::int64_t count = std::min(amount_in(record.allocatable, pool.gpu_resource), most_gpus);
  std::vector<Gpu> gpus(static_cast<std::size_t>(count), gpu);
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    gpus[index].index = static_cast<int>(index);
  }
  return gpus;
}

Node node_from(const std::string& name, const NodeRecord& record, const PoolConfig& pool) {
  const Enforcement by_kubelet{true, "by the kubelet"};
  Node node{.pool = pool.name,
            .name = name,
            .cpus = {amount_in(record.allocatable, "cpu")},
            .memory = {amount_in(record.allocatable, "memory")},
            .gpus = gpus_of(record, pool),
            .limits = {by_kubelet, by_kubelet, {true, "by the cluster's device plugin"}},
            .address = record.address,
            .state = record.state,
            .outage = record.outage,
            .picks_gpus = true,
            .mixes_roles = true};
  if (record.allocatable.contains("pods")) node.most_pods = amount_in(record.allocatable, "pods");
  for (const Taint& taint : record.taints) {
    if (!node.outage.empty() || tolerates(value_at(pool.pod_template.value, "spec"), taint))
      continue;
    node.state = "tainted";
    node.outage = formatted("tainted: the pool's podTemplate does not tolerate {}{}{}:{}",
                            taint.key, taint.value.empty() ? "" : "=", taint.value, taint.effect);
  }
  return node;
}

}  // namespace

class Survey::Implementation {
 public:
  explicit Implementation(std::string server) : server_(std::move(server)) {}

  bool take_node(const Value& node, bool is_removed) {
    const std::string& name = value_at(node, "metadata.name").text;
    if (is_removed) return nodes_.erase(name) > 0;
    NodeRecord record = record_of(node);
    NodeRecord& known = nodes_[name];
    if (known == record) return false;
    known = std::move(record);
    return true;
  }

  bool take_pod(const Value& pod, bool is_removed) {
    const std::string& uid = value_at(pod, "metadata.uid").text;
    const std::string& node = value_at(pod, "spec.nodeName").text;
    const std::string& phase = value_at(pod, "status.phase").text;
    if (is_removed || node.empty() || phase == "Succeeded" || phase == "Failed") return forget(uid);

    const Value& labels = value_at(pod, "metadata.labels");
    Holding holding{.is_own = labels.find(label::attempt) != nullptr &&
                              value_at(labels, label::server).text == server_,
                    .pool = value_at(labels, label::pool).text,
                    .requests = requests_of(pod)};
    node_of_[uid] = node;
    const auto [known, is_new] = holdings_[node].try_emplace(uid);
    if (!is_new && known->second == holding) return false;
    known->second = std::move(holding);
    return true;
  }

  [[nodiscard]] std::vector<Node> nodes(const std::vector<PoolConfig>& pools) const {
    std::vector<Node> all;
    for (const auto& [name, record] : nodes_) {
      const auto pool = std::ranges::find_if(
          pools, [&](const PoolConfig& each) { return selects(each, name, record.labels); });
      if (pool == pools.end() || !can_run_runner(record.labels)) continue;
      count_others(all.emplace_back(node_from(name, record, *pool)), *pool);
    }
    return all;
  }

  [[nodiscard]] Health health_of(const std::string& node) const {
    const auto found = nodes_.find(node);
    if (found == nodes_.end()) return Health::gone;
    return found->second.is_silent ? Health::silent : Health::ready;
  }

 private:
  bool forget(const std::string& uid) {
    const auto known = node_of_.extract(uid);
    if (!known) return false;
    auto& on_node = holdings_[known.mapped()];
    on_node.erase(uid);
    if (on_node.empty()) holdings_.erase(known.mapped());
    return true;
  }

  /// On a shared pool, what is foreign includes Drover's own work.
  void count_others(Node& node, const PoolConfig& pool) const {
    const auto on_node = holdings_.find(node.name);
    if (on_node == holdings_.end()) return;
    const std::string own_label = as_label_value(pool.name);
    const Resources all = node.capacity();
    Resources& held = node.foreign;
    std::int64_t pods = 0;
    for (const auto& [uid, holding] : on_node->second) {
      const bool is_pools = holding.is_own && (holding.pool.empty() || holding.pool == own_label);
      if (is_pools && !pool.is_shared()) continue;
      const Amounts& asked = holding.requests;
      held.gpus = std::min(
          held.gpus + whole(std::min(amount_in(asked, pool.gpu_resource), most_gpus)), all.gpus);
      held.cpus = std::min(held.cpus + Milli{amount_in(asked, "cpu")}, all.cpus);
      held.memory = std::min(held.memory + Bytes{amount_in(asked, "memory")}, all.memory);
      ++pods;
    }
    if (pool.is_shared()) return;
    if (pods >= node.most_pods && node.outage.empty()) {
      node.state = "full";
      node.outage =
          formatted("full: it has {} of others, which is all that it may", count_of(pods, "pod"));
    }
    // Never 0, or work would be refused as too large when it only has to wait.
    node.most_pods = std::max<std::int64_t>(node.most_pods - pods, 1);
  }

  std::string server_;
  std::map<std::string, NodeRecord> nodes_;
  std::map<std::string, std::map<std::string, Holding>> holdings_;  ///< By node, and by uid.
  std::map<std::string, std::string> node_of_;
};

Survey::Survey(std::string server)
    : implementation_(std::make_unique<Implementation>(std::move(server))) {}
Survey::Survey(Survey&&) noexcept = default;
Survey::~Survey() = default;

bool Survey::take_node(const Value& node, bool is_removed) {
  return implementation_->take_node(node, is_removed);
}

bool Survey::take_pod(const Value& pod, bool is_removed) {
  return implementation_->take_pod(pod, is_removed);
}

std::vector<Node> Survey::nodes(const std::vector<PoolConfig>& pools) const {
  return implementation_->nodes(pools);
}

Survey::Health Survey::health_of(const std::string& node) const {
  return implementation_->health_of(node);
}

}  // namespace drover::engines::kubernetes
