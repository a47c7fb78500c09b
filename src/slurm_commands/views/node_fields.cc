#include "slurm_commands/views/node_fields.h"

#include <algorithm>

#include "base/text.h"
#include "model/host_list.h"
#include "slurm_commands/messages.h"
#include "slurm_commands/views/cluster.h"
#include "slurm_commands/views/job_cells.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

/// Of the first node, for a field in which all are alike.
template <Cell (*cell)(const NodeReport&)>
Cell of_node(const NodeGroup& group) {
  return group.nodes.empty() ? "n/a" : cell(group.nodes[0]);
}

/// The least, with a "+" if some have more.
template <std::int64_t (*amount)(const NodeReport&)>
Cell at_least(const NodeGroup& group) {
  if (group.nodes.empty()) return "0";
  const auto [least, most] = std::ranges::minmax_element(group.nodes, {}, amount);
  return {formatted("{}{}", amount(*least), amount(*least) < amount(*most) ? "+" : ""),
          amount(*least)};
}

std::int64_t cpus(const NodeReport& node) {
  return rounded_up(node.capacity.cpus);
}

std::int64_t memory(const NodeReport& node) {
  return in_mebibytes(node.capacity.memory);
}

Cell allocated_memory(const NodeReport& node) {
  return in_mebibytes(node.allocated.memory);
}

Cell topology(const NodeGroup& group) {
  return at_least<cpus>(group).text + ":1:1";
}

Cell host(const NodeReport& node) {
  return node.name;
}

Cell gres(const NodeReport& node) {
  return gres_of(node);
}

Cell gres_used(const NodeReport& node) {
  return gres_of(node, true);
}

Cell long_state(const NodeReport& node) {
  return std::string(state_of(node));
}

Cell brief_state(const NodeReport& node) {
  const std::string_view state = state_of(node);
  if (state == "draining") return "drng";
  return std::string(state.substr(0, state == "mixed" ? 3 : 5));
}

Cell complete_state(const NodeReport& node) {
  return complete_state_of(node);
}

Cell reason(const NodeReport& node) {
  if (node.outage) return *node.outage;
  return node.drain && !node.drain->reason.empty() ? node.drain->reason : "none";
}

Cell drained_by(const NodeReport& node) {
  return node.drain ? node.drain->user : "Unknown";
}

Cell drained_at(const NodeReport& node) {
  return node.drain ? job_cells::time_or(node.drain->since, "") : "Unknown";
}

Cell node_count(const NodeGroup& group) {
  return std::int64_t{std::ssize(group.nodes)};
}

Cell node_list(const NodeGroup& group) {
  std::vector<std::string> names;
  names.reserve(group.nodes.size());
  for (const NodeReport& node : group.nodes) names.push_back(node.name);
  return compress_host_list(names);
}

std::int64_t count_in(const NodeGroup& group, std::initializer_list<std::string_view> states) {
  return std::ranges::count_if(group.nodes, [&](const NodeReport& node) {
    return std::ranges::count(states, state_of(node)) > 0;
  });
}

Cell busy_and_idle(const NodeGroup& group) {
  return formatted("{}/{}", count_in(group, {"mixed", "allocated", "draining"}),
                   count_in(group, {"idle"}));
}

Cell nodes_by_state(const NodeGroup& group) {
  const std::int64_t others =
      std::ssize(group.nodes) - count_in(group, {"mixed", "allocated", "draining", "idle"});
  return formatted("{}/{}/{}", busy_and_idle(group).text, others, group.nodes.size());
}

Cell cpus_by_state(const NodeGroup& group) {
  std::int64_t busy = 0;
  std::int64_t idle = 0;
  std::int64_t other = 0;
  for (const NodeReport& node : group.nodes) {
    busy += rounded_up(node.allocated.cpus);
    (node.drain || node.outage ? other : idle) += cpus(node) - rounded_up(node.allocated.cpus);
  }
  return formatted("{}/{}/{}/{}", busy, idle, other, busy + idle + other);
}

Cell partition(const NodeGroup& group) {
  return group.queue->name + (group.queue->is_default ? "*" : "");
}

Cell partition_name(const NodeGroup& group) {
  return group.queue->name;
}

Cell availability(const NodeGroup& group) {
  return group.queue->is_open ? "up" : "down";
}

Cell time_limit(const NodeGroup& group) {
  const std::optional<Duration> most = group.queue->max_time;
  return most ? Cell(brief_duration(*most), *most / 1s) : "infinite";
}

Cell default_time(const NodeGroup& group) {
  return group.queue->max_time ? time_limit(group) : "n/a";
}

Cell version(const NodeGroup& /*group*/) {
  return std::string(slurm_release);
}

constexpr Field<NodeGroup> fields[] = {
    {{"AllocMem", 0, "ALLOCMEM"}, of_node<allocated_memory>},
    {{"AllocNodes", 'S', "ALLOCNODES"}, "all"},
    {{"Available", 'a', "AVAIL"}, availability},
    {{"Cluster", 'V', "CLUSTER"}, "N/A"},
    {{"Comment", 0, "COMMENT"}, "(null)"},
    {{"Cores", 'Y', "CORES"}, "1"},
    {{"CPUs", 'c', "CPUS"}, at_least<cpus>},
    {{"CPUsLoad", 'O', "CPU_LOAD"}, "N/A"},
    {{"CPUsState", 'C', "CPUS(A/I/O/T)"}, cpus_by_state},
    {{"DefaultTime", 'L', "DEFAULTTIME"}, default_time},
    {{"Disk", 'd', "TMP_DISK"}, "0"},
    {{"Extra", 0, "EXTRA"}, "(null)"},
    {{"Features", 'f', "AVAIL_FEATURES"}, "(null)"},
    {{"features_act", 'b', "ACTIVE_FEATURES"}, "(null)"},
    {{"FreeMem", 'e', "FREE_MEM"}, "N/A"},
    {{"Gres", 'G', "GRES"}, of_node<gres>},
    {{"GresUsed", 0, "GRES_USED"}, of_node<gres_used>},
    {{"Groups", 'g', "GROUPS"}, "all"},
    {{"MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE"}, "UNLIMITED"},
    {{"Memory", 'm', "MEMORY"}, at_least<memory>},
    {{"NodeAddr", 'o', "NODE_ADDR"}, of_node<host>},
    {{"NodeAI", 'A', "NODES(A/I)"}, busy_and_idle},
    {{"NodeAIOT", 'F', "NODES(A/I/O/T)"}, nodes_by_state},
    {{"NodeHost", 'n', "HOSTNAMES"}, of_node<host>},
    {{"NodeList", 'N', "NODELIST"}, node_list},
    {{"Nodes", 'D', "NODES"}, node_count},
    {{"OverSubscribe", 'h', "OVERSUBSCRIBE"}, "NO"},
    {{"Partition", 'P', "PARTITION"}, partition},
    {{"PartitionName", 'R', "PARTITION"}, partition_name},
    {{"Port", 0, "PORT"}, "N/A"},
    {{"PreemptMode", 'M', "PREEMPT_MODE"}, "REQUEUE"},
    {{"Priority", 0, "PRIO_TIER"}, "1"},
    {{"PriorityJobFactor", 'I', "PRIO_JOB_FACTOR"}, "1"},
    {{"PriorityTier", 'p', "PRIO_TIER"}, "1"},
    {{"Reason", 'E', "REASON"}, of_node<reason>},
    {{"Root", 'r', "ROOT"}, "no"},
    {{"Size", 's', "JOB_SIZE"}, "1-infinite"},
    {{"SocketCoreThread", 'z', "S:C:T"}, topology},
    {{"Sockets", 'X', "SOCKETS"}, at_least<cpus>},
    {{"StateCompact", 't', "STATE"}, of_node<brief_state>},
    {{"StateComplete", 0, "STATECOMPLETE"}, of_node<complete_state>},
    {{"StateLong", 'T', "STATE"}, of_node<long_state>},
    {{"Threads", 'Z', "THREADS"}, "1"},
    {{"Time", 'l', "TIMELIMIT"}, time_limit},
    {{"TimeStamp", 'H', "TIMESTAMP"}, of_node<drained_at>},
    {{"User", 'u', "USER"}, of_node<drained_by>},
    {{"UserLong", 'U', "USER"}, of_node<drained_by>},
    {{"Version", 'v', "VERSION"}, version},
    {{"Weight", 'w', "WEIGHT"}, "1"},
};

}  // namespace

std::span<const Field<NodeGroup>> node_fields() {
  return fields;
}

bool sums_up(const Label& label, bool is_exact) {
  return std::string_view(is_exact ? "ACDFN" : "ACDFNcmzX").find(label.letter) !=
         std::string_view::npos;
}

std::string_view state_of(const NodeReport& node) {
  if (node.outage) return outage_of(node);
  if (!node.drain) return load_of(node);
  return load_of(node) == "idle" ? "drained" : "draining";
}

}  // namespace drover::slurm_commands
