#include "engines/slurm/cluster_formats.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "engines/slurm/fields.h"
#include "model/host_list.h"

namespace drover::engines::slurm {
namespace {

enum Column : std::size_t {
  name_column,
  partition_column,
  availability_column,
  limit_column,
  state_column,
  flags_column,
  reason_column,
  cpus_column,
  memory_column,
  used_memory_column,
  gres_column,
  used_gres_column,
  address_column,
};

constexpr auto sinfo_fields = std::to_array<std::string_view>(
    {"NodeList", "Partition", "Available", "Time", "StateLong", "StateComplete", "Reason",
     "CPUsState", "Memory", "AllocMem", "Gres", "GresUsed", "NodeAddr"});
static_assert(sinfo_fields.size() == address_column + 1);

constexpr std::int64_t most_gpus_on_node = 1024;

/// What follows a state, such as the * of a node that does not respond.
constexpr std::string_view state_marks = "*~#!%$@^-+";

/// `flags` is such as "idle+drain+not_responding".
std::string outage_of(const std::string& state, std::string_view flags, std::string_view reason) {
  const auto all = split(flags, '+');
  const auto has = [&](std::string_view flag) { return std::ranges::count(all, flag) > 0; };
  std::string words;
  if (std::ranges::any_of(std::array{"down", "drain", "fail", "future", "unknown", "error",
                                     "invalid", "invalid_reg", "reboot_issued"},
                          has)) {
    words = state;
  } else if (has("maintenance")) {
    words = "reserved for maintenance";
  } else if (has("not_responding") && !has("powered_down") && !has("powering_up")) {
    words = "not responding";  // One that is off to save power is woken for a job.
  }
  if (words.empty() || reason == "none" || reason.empty()) return words;
  return formatted("{}: {}", words, printable(reason));
}

Result<> read_node(const Row& row, NodeRecord& node) {
  node.state = row[state_column].substr(0, row[state_column].find_last_not_of(state_marks) + 1);
  node.outage = outage_of(node.state, row[flags_column], row[reason_column]);
  if (node.outage.empty() && row[availability_column] != "up") {
    node.outage = formatted("its partition is in state {}", printable(row[availability_column]));
  }
  const auto cpus = split(row[cpus_column], '/');  // Allocated, idle, other, in all.
  node.cpus = whole(TRY(read_count(cpus.back())));
  node.memory = mebibytes(TRY(read_count(row[memory_column])));
  const std::vector<GpuCount> gpus = TRY(read_gpus(row[gres_column]));
  for (const GpuCount& gpu : gpus) {
    const std::int64_t count = std::min(gpu.count, most_gpus_on_node - std::ssize(node.gpus));
    node.gpus.insert(node.gpus.end(), static_cast<std::size_t>(count), gpu.type);
  }
  node.allocated.cpus = whole(TRY(read_count(cpus[0])));
  node.allocated.memory = mebibytes(TRY(read_count(row[used_memory_column])));
  node.allocated.gpus = whole(TRY(count_gpus(row[used_gres_column])));
  return {};
}

void add_to_partition(const Row& row, const NodeRecord& node, std::vector<Partition>& partitions) {
  auto partition = std::ranges::find(partitions, node.partition, &Partition::name);
  if (partition == partitions.end()) {
    partition =
        partitions.insert(partition, {node.partition, row[partition_column].ends_with('*'),
                                      read_limit(row[limit_column]).value_or(std::nullopt)});
  }
  Resources& largest = partition->largest_node;
  largest = {std::max(largest.gpus, whole(std::ssize(node.gpus))),
             std::max(largest.cpus, node.cpus), std::max(largest.memory, node.memory)};
}

bool lists(std::string_view list, std::string_view item) {
  return std::ranges::count(split(list, ','), item) > 0;
}

}  // namespace

std::string sinfo_format(std::string_view delimiter) {
  return long_format(sinfo_fields, delimiter);
}

Result<NodeListing> read_sinfo(std::string_view text, std::string_view delimiter) {
  const std::vector<Row> rows = TRY(split_rows("sinfo", text, delimiter, sinfo_fields.size()));
  NodeListing listing;
  listing.nodes.reserve(rows.size());
  bool has_read_one = rows.empty();
  for (const Row& row : rows) {
    if (row.size() != sinfo_fields.size() || row[name_column].empty()) continue;
    const std::string_view partition = row[partition_column];
    NodeRecord node{std::string(row[name_column]),
                    std::string(partition.substr(0, partition.find_last_not_of('*') + 1))};
    node.address = text_or_none(row[address_column]);
    if (const Result<> read = read_node(row, node)) {
      has_read_one = true;
    } else {
      node.outage = "sinfo's report of it is unclear: " + read.error().message;
    }
    add_to_partition(row, node, listing.partitions);
    listing.nodes.push_back(std::move(node));
  }
  if (!has_read_one) return unreadable_output("sinfo", text);
  return listing;
}

Result<Settings> read_settings(std::string_view text) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(text, '\n')) {
    const auto equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    values.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
  }
  Settings settings{std::string(values["ClusterName"]), std::string(values["SLURM_VERSION"])};
  if (settings.cluster.empty() || settings.version.empty()) {
    return unreadable_output("scontrol", text);
  }
  if (const auto seconds = read_count(split(values["KillWait"], ' ')[0])) {
    settings.kill_wait = std::chrono::seconds(*seconds);
  }
  settings.has_accounting = values["AccountingStorageType"].ends_with("slurmdbd");
  settings.accounts_for_gpus =
      settings.has_accounting && lists(values["AccountingStorageTRES"], "gres/gpu");
  settings.enforces_limits =
      settings.has_accounting && lists(values["AccountingStorageEnforce"], "limits");
  return settings;
}

std::set<std::string> read_reserved_nodes(std::string_view text) {
  constexpr std::string_view key = " Nodes=";
  std::set<std::string> nodes;
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key)) {
    text.remove_prefix(at + key.size());
    const std::string list = text_or_none(text.substr(0, text.find_first_of(" \n")));
    if (const auto hosts = expand_host_list(list)) nodes.insert(hosts->begin(), hosts->end());
  }
  return nodes;
}

Result<std::vector<Association>> read_associations(std::string_view text) {
  std::vector<Association> associations;
  if (trim(text).empty()) return associations;
  // sacctmgr takes no delimiter, but only administrators choose these names.
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() != 3 || fields[0].empty()) continue;
    associations.push_back(
        {std::string(fields[0]), std::string(fields[1]), parse_integer(fields[2])});
  }
  if (associations.empty() || !text.ends_with('\n')) return unreadable_output("sacctmgr", text);
  return associations;
}

}  // namespace drover::engines::slurm
