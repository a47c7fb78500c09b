#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/cluster.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/node_fields.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("sinfo");

using enum Takes;
constexpr Option options[] = {
    {"all", 'a', nothing, idle},
    {"clusters", 'M', value, idle},
    {"dead", 'd', nothing, "only nodes that do not respond"},
    {"exact", 'e', nothing, "group only nodes of the same size"},
    {"federation", 0, nothing, idle},
    {"format", 'o', value, "columns by letter, as in \"%P %c %G\""},
    {"Format", 'O', value, "columns by name, as in Partition,Gres:30"},
    {"help", 0, nothing, "show this"},
    {"hide", 0, nothing, idle},
    {"iterate", 'i', value, "show it again after so many seconds"},
    {"json"},
    {"list-reasons", 'R', nothing, "why nodes are drained or down"},
    {"local", 0, nothing, idle},
    {"long", 'l', nothing, "more columns"},
    {"noconvert", 0, nothing, idle},
    {"Node", 'N', nothing, "a line for each node in each queue"},
    {"nodes", 'n', value, "only these nodes"},
    {"noheader", 'h', nothing, "no header"},
    {"partition", 'p', value, "only these queues"},
    {"reservation", 'T', nothing, "show reservations, of which there are none"},
    {"responding", 'r', nothing, "only nodes that respond"},
    {"sort", 'S', value, "sort by these letters, as in P,-t"},
    {"states", 't', value, "only nodes in these states"},
    {"summarize", 's', nothing, "count the nodes by state"},
    {"usage", 0, nothing, "show this"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
    {"yaml"},
};

constexpr std::string_view node_states =
    "idle,allocated,mixed,drain,drained,draining,drng,down,completing,comp,fail,future,maint,"
    "no_respond,perfctrs,npc,planned,plnd,power_down,powered_down,powering_down,powering_up,cloud,"
    "reboot,reserved,resv,unknown";

/// Stands among the states for any node that takes no work.
constexpr std::string_view any_reason = "*";

struct Request {
  Words partitions;
  Words hosts;
  Words states;
  Layout layout;
};

std::string_view usual_format(const Arguments& arguments) {
  const bool is_long = arguments.has("long");
  if (arguments.has("summarize")) return "%#P %.5a %.10l %.16F %N";
  if (arguments.has("Node")) {
    return is_long ? "%#9N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                   : "%#9N %.6D %.#P %6t";
  }
  if (arguments.has("list-reasons")) return is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
  return is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                 : "%#P %.5a %.10l %.6D %.6t %N";
}

Result<Request> read_request(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    return fail(ErrorCode::Invalid, "Unrecognized option: " + arguments.operands[0]);
  }
  Request request{list_or_variable(arguments, "partition", "SINFO_PARTITION"),
                  TRY(hosts_in(arguments.value("nodes")))};
  const Words known = comma_list(node_states);
  for (const std::string& given : arguments.list("states")) {
    const std::string word = to_lower(given);
    const auto state = std::ranges::find_if(
        known, [&](const std::string& name) { return name.starts_with(word); });
    if (word == "all") {
      request.states.insert(request.states.end(), known.begin(), known.end());
    } else if (state == known.end()) {
      messages.error("Bad state string: " + quote(given));
      return fail(ErrorCode::Invalid, formatted("valid states: {}", node_states));
    } else {
      request.states.push_back(*state == "drng" ? "draining" : *state);
    }
  }
  if (request.states.empty() && arguments.has("list-reasons"))
    request.states.emplace_back(any_reason);
  const bool has_own_format =
      arguments.has("summarize") || arguments.has("Node") || arguments.has("list-reasons");
  request.layout = chosen_layout(messages, arguments, has_own_format ? "" : "SINFO",
                                 usual_format(arguments), labels_of(node_fields()));
  return request;
}

bool responds(const NodeReport& node) {
  return to_lower(node.outage.value_or("")).find("not responding") == std::string::npos;
}

bool is_chosen(const NodeReport& node, const Request& request) {
  const auto is_in = [&](const std::string& state) {
    if (state == any_reason) return node.drain || node.outage;
    if (state == outage_of(node)) return true;
    if (state == "no_respond") return !responds(node);
    if (state == "drain") return is_drained(node);
    if (node.outage && !is_drained(node)) return false;
    return state == state_of(node) || state == load_of(node) ||
           (state == "allocated" && load_of(node) == "mixed");
  };
  return (request.hosts.empty() || std::ranges::count(request.hosts, node.name) > 0) &&
         (request.states.empty() || std::ranges::any_of(request.states, is_in));
}

/// A cluster's partition that is no pool's own is left out, with a hint: it is not empty.
std::vector<NodeGroup> groups_of(const Cluster& cluster, const Request& request,
                                 const Arguments& arguments) {
  const auto fields = node_fields();
  const bool shows_queues = std::ranges::any_of(request.layout.columns, [&](const Column& column) {
    return fields[column.field].label.header == "PARTITION";
  });
  const bool shows_only_queues = std::ranges::all_of(
      request.layout.columns,
      [&](const Column& column) { return fields[column.field].label.header == "PARTITION"; });
  const bool is_by_node = arguments.has("Node");
  std::vector<NodeGroup> groups;
  std::map<Words, std::size_t> places;
  Words unknown;
  for (const QueueReport& queue : cluster.queues) {
    if (!request.partitions.empty() && std::ranges::count(request.partitions, queue.name) == 0)
      continue;
    const std::vector<NodeReport> machines = cluster.machines(&queue);
    if (machines.empty() && !queue.partition.empty() && !shows_only_queues) {
      unknown.push_back(queue.name);
      continue;
    }
    const std::size_t before = groups.size();
    for (const NodeReport& node : machines) {
      if (!is_chosen(node, request) || arguments.has(responds(node) ? "dead" : "responding"))
        continue;
      const NodeGroup single{&queue, {node}};
      Words key;
      if (is_by_node) key = {queue.name, node.name};
      for (const Column& column : request.layout.columns) {
        const Field<NodeGroup>& field = fields[column.field];
        if (!sums_up(field.label, arguments.has("exact"))) key.push_back(field.source(single).text);
      }
      const auto [place, is_new] = places.try_emplace(std::move(key), groups.size());
      if (is_new) groups.push_back({&queue});
      std::vector<NodeReport>& nodes = groups[place->second].nodes;
      if (std::ranges::count(nodes, node.name, &NodeReport::name) == 0) nodes.push_back(node);
    }
    if (groups.size() == before && shows_queues && !is_by_node) groups.push_back({&queue});
  }
  if (!unknown.empty()) {
    messages.hint(formatted("Drover does not know the nodes of {}; Slurm's own sinfo shows them",
                            join(unknown, ", ")));
  }
  return groups;
}

/// Also turns the names of pods among `hosts` into their machines'.
Result<Cluster> fetch(Words& hosts) {
  auto client = TRY(client::Client::connect());
  Cluster cluster = TRY(load_cluster(client));
  hosts = TRY(machines_of(client, cluster, hosts));
  return cluster;
}

int show(Request request, const Arguments& arguments) {
  const Result<Cluster> cluster = fetch(request.hosts);
  if (!cluster) {
    messages.failure("slurm_load_partitions: ", cluster.error());
    return 1;
  }
  if (arguments.has("reservation")) {
    print("No reservations in the system\n");
    return 0;
  }
  const std::vector<NodeGroup> groups = groups_of(*cluster, request, arguments);
  const Sheet sheet = sheet_of(node_fields(), groups);
  std::string keys = arguments.value("sort").value_or(variable("SINFO_SORT"));
  if (keys.empty() && arguments.has("Node")) keys = "N";
  // "#P" is the order of the configuration, which they have already.
  if (const auto at = keys.find("#P"); at != std::string::npos) keys.resize(at);
  return show_sorted(messages, arguments, sheet, request.layout, keys);
}

}  // namespace

int sinfo(const Words& words) {
  const auto arguments = read_arguments("sinfo", options, words);
  if (!arguments) return 1;
  if (const auto status = answer_at_once(messages, "sinfo [OPTIONS]", options, *arguments)) {
    return *status;
  }
  const Result<Request> request = read_request(*arguments);
  if (!request) {
    messages.error(request.error());
    return 1;
  }
  return show_or_repeat(messages, *arguments, [&] { return show(*request, *arguments); });
}

}  // namespace drover::slurm_commands
