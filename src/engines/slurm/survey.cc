#include "engines/slurm/survey.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "engines/slurm/outcome.h"
#include "engines/slurm/tracker.h"

namespace drover::engines::slurm {
namespace {

// In intervals. No decision rests on the nodes of a shared pool.
constexpr int shared_nodes_age = 6;
constexpr int site_age = 30;

bool is_personal() {
  return ::geteuid() != 0;
}

bool has_dedicated_pool(const Config& config) {
  return !std::ranges::all_of(config.pools, &PoolConfig::is_shared);
}

bool holds_nodes(const JobRecord& job) {
  return stage_of(job) != Stage::ended && !job.nodes.empty();
}

Node node_from(const NodeRecord& record, const PoolConfig& pool) {
  const Enforcement by_slurm{true, "by Slurm, as the site has set it up"};
  Node node{.pool = pool.name,
            .name = record.name,
            .cpus = record.cpus,
            .memory = record.memory,
            .limits = {by_slurm, by_slurm, by_slurm},
            .address = record.address == record.name ? "" : record.address,
            .state = record.state,
            .outage = record.outage,
            .takes_one_pod = true,
            .picks_gpus = true};
  node.gpus.reserve(record.gpus.size());
  for (const std::string& type : record.gpus) {
    node.gpus.push_back({.index = static_cast<int>(node.gpus.size()),
                         .model = pool.gpu_model.empty() ? type : pool.gpu_model,
                         .memory = pool.gpu_memory.value_or(Bytes{})});
  }
  return node;
}

FoundJob found_from(const JobRecord& job, const std::string& pool) {
  const bool holds = holds_nodes(job) && stage_of(job) != Stage::waiting;
  return {.engine_id = job.id,
          .uid = job.uid,
          .user = job.user,
          .name = job.name,
          .account = job.account,
          .partition = job.partition,
          .work_dir = job.work_dir,
          .submitted_at = job.submitted_at,
          .time_limit = job.time_limit,
          .restarts = job.restarts,
          .asked = job.total,
          .room = holds ? room_of(job, pool, std::nullopt) : std::vector<Placement>{{pool}}};
}

}  // namespace

bool Survey::needs_own_only() const {
  return is_personal() && !has_dedicated_pool(desk_.config);
}

std::vector<std::string> Survey::refresh() {
  const Duration interval = desk_.config.slurm.poll_interval;
  if (Clock::now() >= site_due_) {
    refresh_site();
    site_due_ = Clock::now() + interval * (site_problem_.empty() ? site_age : shared_nodes_age);
  }
  if (Clock::now() >= nodes_due_) {
    Result<NodeListing> layout = desk_.client.nodes();
    nodes_problem_ = layout ? "" : "Slurm does not list its nodes: " + layout.error().message;
    if (layout) layout_ = std::move(*layout);
    const bool is_urgent = !layout || has_dedicated_pool(desk_.config);
    nodes_due_ = Clock::now() + interval * (is_urgent ? 1 : shared_nodes_age);
  }
  std::vector<std::string> problems{site_problem_, nodes_problem_};
  std::erase(problems, "");
  if (!layout_) return problems;
  site_.partitions = layout_->partitions;
  if (std::exchange(reported_site_, site_) != site_ && desk_.observer.on_site) {
    desk_.observer.on_site(site_);
  }
  for (const PoolConfig& pool : desk_.config.pools) {
    if (site_.partition(pool.partition) != nullptr) continue;
    problems.push_back(formatted(
        "pool {} has no nodes, since Slurm has no {}; set its `partition` to one that sinfo lists",
        pool.name,
        pool.partition.empty() ? "default partition" : "partition " + quote(pool.partition)));
  }
  return problems;
}

void Survey::refresh_site() {
  site_problem_.clear();
  Result<Settings> settings = desk_.client.settings();
  if (!settings) {
    site_problem_ = "Slurm does not show its configuration: " + settings.error().message;
    return;
  }
  settings_ = std::move(*settings);
  if (!settings_->has_accounting) return site_.accounts.clear();
  auto accounts = desk_.client.accounts(is_personal());
  if (accounts) {
    site_.accounts = std::move(*accounts);
  } else {
    site_problem_ = "Slurm does not list its accounts: " + accounts.error().message;
  }
}

void Survey::forget_offers() {
  offered_.clear();
  met_.reset();
}

std::string Survey::partition_of(const PoolConfig& pool) const {
  const Partition* partition = site_.partition(pool.partition);
  return partition == nullptr ? pool.partition : partition->name;
}

/// A shared pool reaches every partition that has no pool of its own.
const PoolConfig* Survey::pool_for(const JobRecord& job) const {
  const std::vector<PoolConfig>& pools = desk_.config.pools;
  auto pool = std::ranges::find_if(
      pools, [&](const PoolConfig& each) { return partition_of(each) == job.partition; });
  if (pool == pools.end()) pool = std::ranges::find_if(pools, &PoolConfig::is_shared);
  return pool == pools.end() ? nullptr : &*pool;
}

void Survey::take(const JobListing& listing) {
  if (!layout_) return;
  std::vector<Node> nodes = nodes_with(listing, offer_new(listing));
  if (reported_nodes_ != nodes && desk_.observer.on_nodes) desk_.observer.on_nodes(nodes);
  reported_nodes_ = std::move(nodes);
  withdraw_shut_out(listing);
}

/// Gives the pool of each job that is a workload, by id.
std::map<std::string, std::string> Survey::offer_new(const JobListing& listing) {
  std::map<std::string, std::string> pools;
  for (const auto& [key, job] : desk_.jobs) {
    if (!job.id.empty()) pools.emplace(job.id, job.pool());
  }
  pools.insert(offered_.begin(), offered_.end());
  std::set<std::string> met;
  for (const JobRecord& job : listing.jobs) {
    const Stage stage = stage_of(job);
    const std::string key = key_in(job);
    // What had ended before the first listing may have been a workload already.
    const bool is_old = stage == Stage::ended && (!met_ || met_->contains(job.id) || !key.empty());
    const PoolConfig* pool = pool_for(job);
    if (!is_old && !pools.contains(job.id)) {
      if (stage == Stage::ending || pool == nullptr || desk_.jobs.contains(key) ||
          (is_personal() && job.uid != ::geteuid())) {
        continue;
      }
      pools[job.id] = offered_[job.id] = pool->name;
      if (desk_.observer.on_found) desk_.observer.on_found(found_from(job, pool->name));
    }
    met.insert(job.id);
  }
  met.insert(listing.unreadable.begin(), listing.unreadable.end());
  met_ = std::move(met);
  return pools;
}

std::vector<Node> Survey::nodes_with(const JobListing& listing,
                                     const std::map<std::string, std::string>& pools) const {
  std::vector<Node> nodes;
  for (const PoolConfig& pool : desk_.config.pools) {
    std::map<std::string, Resources> foreign;
    for (const JobRecord& job : listing.jobs) {
      if (pool.is_shared() || !holds_nodes(job)) continue;
      if (const auto own = pools.find(job.id); own != pools.end() && own->second == pool.name)
        continue;
      for (const Placement& part : room_of(job, pool.name, std::nullopt)) {
        foreign[part.node] += part.resources;
      }
    }
    const std::string partition = partition_of(pool);
    for (const NodeRecord& record : layout_->nodes) {
      if (record.partition != partition) continue;
      nodes.push_back(node_from(record, pool));
      nodes.back().foreign = pool.is_shared() ? record.allocated : foreign[record.name];
    }
  }
  return nodes;
}

/// A job that was sent to certain nodes is taken back if one of them is out, or another job got
/// there first. The scheduler knows of both by now, so it will not choose the same again.
void Survey::withdraw_shut_out(const JobListing& listing) {
  std::optional<std::map<std::string, Resources>> held;
  for (auto& [key, job] : desk_.jobs) {
    const PoolConfig* pool = desk_.pool(job.pool());
    if (job.is_external || job.step != Job::Step::released || job.own_cause || !job.latest ||
        job.latest->state != "PENDING" || pool == nullptr || pool->is_shared()) {
      continue;
    }
    if (!held) {
      held.emplace();
      for (const JobRecord& other : listing.jobs) {
        if (stage_of(other) != Stage::running) continue;
        for (const Placement& part : room_of(other, {}, Bytes{}))
          (*held)[part.node] += part.resources;
      }
    }
    for (const Placement& pod : job.asked) {
      const auto node = std::ranges::find(layout_->nodes, pod.node, &NodeRecord::name);
      if (node == layout_->nodes.end()) continue;
      Resources wanted = (*held)[pod.node];
      wanted += pod.resources;
      const bool is_taken = wanted.cpus > node->cpus || wanted.gpus > whole(std::ssize(node->gpus));
      if (!is_taken && node->outage.empty()) continue;
      job.own_cause = {.message = is_taken ? formatted("Another job took {} first", pod.node)
                                           : formatted("{} is {}", pod.node, node->outage),
                       .reason = Reason::Requeued};
    }
  }
}

}  // namespace drover::engines::slurm
