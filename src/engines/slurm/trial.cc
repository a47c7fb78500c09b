#include "engines/slurm/trial.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "base/text.h"
#include "engines/slurm/fields.h"

namespace drover::engines::slurm {
namespace {

using Options = std::vector<std::string>;
using Nodes = std::vector<const NodeRecord*>;

/// Of the last such option; empty if there is none.
std::string_view value_of(const Options& options, std::string_view name) {
  const std::string start = formatted("--{}=", name);
  std::string_view value;
  for (const std::string_view option : options) {
    if (option.starts_with(start)) value = option.substr(start.size());
  }
  return value;
}

/// Zero if it is not given, or is no number. Of a range, the least.
std::int64_t count_in(const Options& options, std::string_view name) {
  return read_count(split(value_of(options, name), '-')[0]).value_or(0);
}

/// In Slurm's manner: mebibytes, unless a letter follows.
double bytes_in(const Options& options, std::string_view name) {
  const std::string text = to_lower(value_of(options, name));
  const std::size_t end = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::size_t unit = std::string_view("kmgt").find(end < text.size() ? text[end] : 'm');
  if (unit == std::string_view::npos) return 0;
  return std::ldexp(static_cast<double>(parse_integer(text.substr(0, end)).value_or(0)),
                    10 * (static_cast<int>(unit) + 1));
}

/// Of the first kind that it names.
GpuCount gpus_in(const Options& options, std::string_view name) {
  const std::string_view value = value_of(options, name);
  if (value.empty()) return {};
  const auto gpus = read_gpus(formatted("{}{}", name.starts_with("gpus") ? "gpu:" : "", value));
  return gpus && !gpus->empty() ? gpus->front() : GpuCount{};
}

std::int64_t gpus_on(const NodeRecord& node, const GpuCount& kind) {
  return kind.type.empty() ? std::ssize(node.gpus) : std::ranges::count(node.gpus, kind.type);
}

/// The least that options ask for. What is not understood asks for nothing.
class Demand {
 public:
  explicit Demand(const Options& options)
      : least_nodes_(std::max<std::int64_t>(count_in(options, "nodes"), 1)),
        most_nodes_(read_count(split(value_of(options, "nodes"), '-').back()).value_or(INT64_MAX)),
        tasks_(count_in(options, "ntasks")),
        // With a number of tasks in all, that for a node is only a ceiling.
        tasks_on_node_(tasks_ > 0 ? 1 : count_in(options, "ntasks-per-node")),
        task_cpus_(std::max<std::int64_t>(count_in(options, "cpus-per-task"), 1)),
        overcommits_(std::ranges::count(options, "--overcommit") > 0),
        gpus_(gpus_in(options, "gpus")),
        task_gpus_(gpus_in(options, "gpus-per-task")),
        node_gpus_(std::ranges::max({gpus_in(options, "gres"), gpus_in(options, "gpus-per-node")},
                                    {}, &GpuCount::count)) {
    tasks_on_node_ = std::max<std::int64_t>(tasks_on_node_, 1);
    const std::int64_t gpus = std::max<std::int64_t>(node_gpus_.count, gpus_.count > 0 ? 1 : 0);
    node_cpus_ = std::max({task_cpus_ * (overcommits_ ? 1 : tasks_on_node_),
                           count_in(options, "mincpus"), count_in(options, "cpus-per-gpu") * gpus});
    node_memory_ = std::max({bytes_in(options, "mem"),
                             bytes_in(options, "mem-per-cpu") * static_cast<double>(node_cpus_),
                             bytes_in(options, "mem-per-gpu") * static_cast<double>(gpus)});
  }

  [[nodiscard]] bool can_use(const NodeRecord& node) const {
    return node.cpus >= whole(node_cpus_) &&
           static_cast<double>(node.memory.count) >= node_memory_ &&
           gpus_on(node, node_gpus_) >= node_gpus_.count && tasks_held_by(node) >= tasks_on_node_;
  }

  /// By these nodes, each of which it can use.
  [[nodiscard]] bool is_met_by(const Nodes& nodes) const {
    const auto at_most = [&](const auto& amount_of) {
      std::vector<std::int64_t> amounts;
      amounts.reserve(nodes.size());
      for (const NodeRecord* node : nodes) amounts.push_back(amount_of(*node));
      std::ranges::sort(amounts, std::greater());
      amounts.resize(static_cast<std::size_t>(std::min(std::ssize(amounts), most_nodes_)));
      return std::reduce(amounts.begin(), amounts.end());
    };
    return std::ssize(nodes) >= least_nodes_ &&
           at_most([&](const NodeRecord& node) { return tasks_held_by(node); }) >= tasks_ &&
           at_most([&](const NodeRecord& node) { return gpus_on(node, gpus_); }) >= gpus_.count;
  }

 private:
  [[nodiscard]] std::int64_t tasks_held_by(const NodeRecord& node) const {
    const std::int64_t by_cpus =
        overcommits_ ? std::max(tasks_, tasks_on_node_) : node.cpus.count / whole(task_cpus_).count;
    if (task_gpus_.count == 0) return by_cpus;
    return std::min(by_cpus, gpus_on(node, task_gpus_) / task_gpus_.count);
  }

  std::int64_t least_nodes_;
  std::int64_t most_nodes_;
  std::int64_t tasks_;
  std::int64_t tasks_on_node_;
  std::int64_t task_cpus_;
  bool overcommits_;
  GpuCount gpus_;
  GpuCount task_gpus_;
  GpuCount node_gpus_;
  std::int64_t node_cpus_ = 0;
  double node_memory_ = 0;
};

/// Those that it names, or else the default one. With neither, a site's plugin chooses.
bool may_run_in(const Partition& partition, const Options& options, const NodeListing& cluster) {
  const std::string_view named = value_of(options, "partition");
  if (!named.empty()) return std::ranges::count(split(named, ','), partition.name) > 0;
  return partition.is_default || std::ranges::none_of(cluster.partitions, &Partition::is_default);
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
  const Demand demand(options);
  std::optional<std::int64_t> wanted = parse_integer(split(value_of(options, "nodes"), '-')[0]);
  if (!has("nodes") && !has("ntasks") && !has("gpus")) wanted = 1;
  const bool takes_any = wanted && !has("nodelist") && !has("nodefile") && !has("exclude") &&
                         !has("constraint") && !has("reservation") && !has("tmp");

  return std::ranges::any_of(cluster.partitions, [&](const Partition& partition) {
    if (!may_run_in(partition, options, cluster)) return false;
    Nodes usable;
    std::map<std::tuple<Milli, Bytes, std::vector<std::string>>, Stock> sizes;
    for (const NodeRecord& node : cluster.nodes) {
      if (node.partition != partition.name || !demand.can_use(node)) continue;
      usable.push_back(&node);
      Stock& stock = sizes[{node.cpus, node.memory, node.gpus}];
      const bool is_out = !node.outage.empty() || node.state == "reserved" ||
                          node.state.starts_with("power") || reserved.contains(node.name);
      ++(is_out ? stock.out : stock.in_service);
    }
    // Nodes that are out are of no use to a job that enough of their like have turned down.
    return demand.is_met_by(usable) && std::ranges::any_of(sizes, [&](const auto& size) {
             return size.second.out > 0 && (!takes_any || size.second.in_service < *wanted);
           });
  });
}

}  // namespace drover::engines::slurm
