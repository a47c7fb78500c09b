#include "engines/slurm/trial.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "engines/slurm/fields.h"

namespace drover::engines::slurm {
namespace {

/// Of the last such option; empty if there is none.
std::string_view value_of(const std::vector<std::string>& options, std::string_view name) {
  const std::string start = formatted("--{}=", name);
  std::string_view value;
  for (const std::string_view option : options) {
    if (option.starts_with(start)) value = option.substr(start.size());
  }
  return value;
}

/// Of one size of node.
struct Stock {
  std::int64_t in_service = 0;
  std::int64_t out = 0;
};

}  // namespace

std::optional<TimePoint> estimate_in(std::string_view words, TimePoint now) {
  constexpr std::string_view lead = " to start at ";
  const auto at = words.rfind(lead);
  if (at == std::string_view::npos) return std::nullopt;
  words.remove_prefix(at + lead.size());
  const auto start = read_moment(words.substr(0, words.find(' '))).value_or(std::nullopt);
  return start && *start - now < std::chrono::days(360) ? start : std::nullopt;
}

bool may_fit_later(const std::vector<std::string>& options, const NodeListing& cluster,
                   const std::set<std::string>& reserved) {
  const auto has = [&](std::string_view name) { return !value_of(options, name).empty(); };
  // A site's plugin may choose the partition of a job that names none.
  const auto partitions = split(value_of(options, "partition"), ',');
  std::map<std::tuple<std::string, Milli, Bytes, std::vector<std::string>>, Stock> sizes;
  std::int64_t node_count = 0;
  for (const NodeRecord& node : cluster.nodes) {
    if (has("partition") && std::ranges::count(partitions, node.partition) == 0) continue;
    Stock& stock = sizes[{node.partition, node.cpus, node.memory, node.gpus}];
    const bool is_out = !node.outage.empty() || node.state == "reserved" ||
                        node.state.starts_with("power") || reserved.contains(node.name);
    ++(is_out ? stock.out : stock.in_service);
    ++node_count;
  }

  const auto range = split(value_of(options, "nodes"), '-');
  std::optional<std::int64_t> wanted = parse_integer(range[0]);
  if (!has("nodes") && !has("ntasks") && !has("gpus")) wanted = 1;
  if (wanted > node_count) return false;
  const bool takes_any = wanted && !has("nodelist") && !has("nodefile") && !has("exclude") &&
                         !has("constraint") && !has("reservation") && !has("tmp");
  // Nodes that are out are of no use to a job that enough of their like have turned down.
  return std::ranges::any_of(sizes, [&](const auto& size) {
    return size.second.out > 0 && (!takes_any || size.second.in_service < *wanted);
  });
}

}  // namespace drover::engines::slurm
