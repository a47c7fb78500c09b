#include "cli/node_display.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "cli/display.h"
#include "model/host_list.h"

namespace drover::cli {
namespace {

constexpr std::size_t longest_host_list = 40;
constexpr std::size_t most_outages_shown = 10;

Cell state_cell(const NodeReport& node) {
  if (node.outage) {
    // It may be idle, but in a partition that is down.
    const bool state_tells = node.state && node.outage->starts_with(*node.state);
    return {state_tells ? *node.state : "unavailable", Style::yellow};
  }
  if (!node.drain) return node.state.value_or("ready");
  return {node.allocated == Resources{} ? "drained" : "draining", Style::yellow};
}

/// `first`, followed by the node's name, its state, and how much of it is allocated.
std::vector<Cell> node_row(std::vector<Cell> first, const NodeReport& node) {
  const Resources& used = node.allocated;
  const Resources& all = node.capacity;
  first.insert(first.end(),
               {node.name, state_cell(node), format_milli(used.gpus) + '/' + format_milli(all.gpus),
                format_milli(used.cpus) + '/' + format_milli(all.cpus),
                format_bytes_roughly(used.memory) + '/' + format_bytes_roughly(all.memory)});
  return first;
}

std::string drain_text(const NodeReport& node) {
  if (!node.drain) return "";
  const Drain& drain = *node.drain;
  return formatted("by {} at {}{}{}", drain.user, local_time(drain.since),
                   drain.reason.empty() ? "" : ": ", drain.reason);
}

std::string gpu_use(const GpuReport& gpu) {
  if (gpu.workloads.empty() && gpu.allocated > Milli{}) return "others' work";
  if (gpu.workloads.empty()) return gpu.foreign_process ? "a foreign process" : "free";
  std::vector<std::string> ids;
  ids.reserve(gpu.workloads.size());
  for (const std::int64_t id : gpu.workloads) ids.push_back(std::to_string(id));
  std::string users = formatted("workload{} {}", ids.size() == 1 ? "" : "s", join(ids, ", "));
  if (gpu.allocated == whole(1)) return users;
  return formatted("{} ({} of the card)", users, format_milli(gpu.allocated));
}

/// "n[1-40]", or "40 nodes" where that would be long.
std::string name_all(const std::vector<std::string>& names) {
  std::string list = compress_host_list(names);
  if (names.size() == 1 || list.size() <= longest_host_list) return list;
  return count_of(std::ssize(names), "node");
}

std::string gpu_models(const PoolReport& pool) {
  std::set<std::string> models;
  for (const NodeReport& node : pool.nodes) {
    for (const GpuReport& gpu : node.gpus) {
      if (!gpu.model.empty()) models.insert(gpu.model);
    }
  }
  return join(std::vector(models.begin(), models.end()), ", ");
}

class PoolTables {
 public:
  explicit PoolTables(bool has_slurm) : has_slurm_(has_slurm) {
    if (has_slurm) clusters_ = Table({"POOL", "MODE", "PARTITION", "WORK_DIR", "GPU_MODELS"});
  }

  void add(const PoolReport& pool) {
    if (const Price& price = pool.price; price != Price{}) {
      prices_.add({pool.name, format_money_briefly(price.gpu_hour),
                   format_money_briefly(price.cpu_hour), format_money_briefly(price.memory_hour)});
    }
    const bool is_machine = pool.engine == name_of(EngineKind::local);
    for (const NodeReport& node : pool.nodes) {
      if (node.drain) drains_.add({pool.name, node.name, drain_text(node)});
      if (is_machine) add_machine(pool, node);
    }
    if (is_machine) return;
    std::vector<Cell> row{pool.name, name_of(pool.mode)};
    if (has_slurm_)
      row.insert(row.end(), {pool.partition.value_or(""), pool.work_dir.value_or("")});
    row.emplace_back(gpu_models(pool));
    clusters_.add(std::move(row));
    add_states(pool);
    add_outages(pool);
  }

  Result<> print_all() {
    for (Table* table : {&drains_, &outages_, &gpus_, &unenforced_}) table->wrap_last_column();
    TRY(nodes_.print());
    for (const Table* table : {&clusters_, &prices_, &drains_, &outages_, &gpus_, &unenforced_}) {
      if (table->empty()) continue;
      TRY(print("\n"));
      TRY(table->print());
    }
    return {};
  }

 private:
  void add_machine(const PoolReport& pool, const NodeReport& node) {
    nodes_.add(node_row({pool.name, pool.engine}, node));
    for (const GpuReport& gpu : node.gpus) {
      gpus_.add({pool.name, std::to_string(gpu.index),
                 std::string(trim(gpu.model + (gpu.placeholder ? " (placeholder)" : ""))),
                 gpu.memory.count > 0 ? format_bytes_roughly(gpu.memory) : "", gpu_use(gpu)});
    }
    for (const EnforcementReport& limit : node.limits) {
      if (!limit.enforced) unenforced_.add({pool.name, limit.limit, limit.detail});
    }
  }

  void add_states(const PoolReport& pool) {
    if (pool.nodes.empty()) {
      nodes_.add({pool.name, pool.engine, "", {"unknown", Style::yellow}, "", "", ""});
    }
    std::map<std::string, std::pair<NodeReport, std::vector<std::string>>> by_state;
    for (const NodeReport& node : pool.nodes) {
      auto& [sum, names] = by_state[state_cell(node).text];
      sum.state = node.state;
      sum.outage = node.outage;
      sum.drain = node.drain;
      sum.capacity += node.capacity;
      sum.allocated += node.allocated;
      names.push_back(node.name);
    }
    for (auto& [state, group] : by_state) {
      group.first.name = name_all(group.second);
      nodes_.add(node_row({pool.name, pool.engine}, group.first));
    }
  }

  void add_outages(const PoolReport& pool) {
    std::map<std::string, std::vector<std::string>> by_outage;
    for (const NodeReport& node : pool.nodes) {
      if (node.outage) by_outage[*node.outage].push_back(node.name);
    }
    std::size_t shown = 0;
    std::int64_t left_out = 0;
    for (const auto& [outage, names] : by_outage) {
      if (shown++ < most_outages_shown) {
        outages_.add({pool.name, name_all(names), outage});
      } else {
        left_out += std::ssize(names);
      }
    }
    if (left_out > 0) {
      outages_.add({pool.name, formatted("{} more", left_out), "see `drover node list`"});
    }
  }

  bool has_slurm_;
  Table nodes_{{"POOL", "ENGINE", "NODE", "STATE", "GPUS", "CPUS", "MEMORY"}};
  Table clusters_{{"POOL", "MODE", "GPU_MODELS"}};
  Table prices_{{"POOL", "PRICE/GPU_HOUR", "PRICE/CPU_HOUR", "PRICE/GI_HOUR"}};
  Table drains_{{"POOL", "NODE", "DRAINED"}};
  Table outages_{{"POOL", "NODE", "OUTAGE"}};
  Table gpus_{{"POOL", "GPU", "MODEL", "MEMORY", "USE"}};
  Table unenforced_{{"POOL", "NOT_ENFORCED", "WHY"}};
};

}  // namespace

Result<> print_pools(const std::vector<PoolReport>& pools) {
  PoolTables tables(std::ranges::any_of(
      pools, [](const PoolReport& pool) { return pool.engine == name_of(EngineKind::slurm); }));
  for (const PoolReport& pool : pools) tables.add(pool);
  return tables.print_all();
}

Table table_of(const std::vector<PoolNodeReport>& nodes) {
  const bool has_cluster =
      std::ranges::any_of(nodes, [](const NodeReport& node) { return node.state.has_value(); });
  std::vector<std::string> headers{"NODE", "STATE", "GPUS", "CPUS", "MEMORY", "POOL", "DRAINED"};
  if (has_cluster) headers.emplace_back("OUTAGE");
  Table table(std::move(headers));
  table.wrap_last_column();
  for (const PoolNodeReport& node : nodes) {
    std::vector<Cell> row = node_row({}, node);
    row.insert(row.end(), {node.pool, drain_text(node)});
    if (has_cluster) row.emplace_back(node.outage.value_or(""));
    table.add(std::move(row));
  }
  return table;
}

}  // namespace drover::cli
