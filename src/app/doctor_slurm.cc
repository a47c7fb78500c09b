#include "app/doctor_slurm.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "app/doctor_exporters.h"
#include "app/home_lock.h"
#include "base/random.h"
#include "base/text.h"
#include "engines/slurm/probe.h"
#include "os/file.h"

namespace drover::app {
namespace {

using engines::slurm::NodeListing;
using engines::slurm::NodeRecord;
using engines::slurm::Probe;
using engines::slurm::Settings;

constexpr std::pair<std::int64_t, std::int64_t> oldest_version{22, 5};

bool is_too_old(std::string_view version) {
  const auto parts = split(version, '.');
  if (parts.size() < 2) return false;
  return std::pair(parse_integer(parts[0]).value_or(INT64_MAX),
                   parse_integer(parts[1]).value_or(0)) < oldest_version;
}

class ClusterExamination {
 public:
  ClusterExamination(const Config& config, const Home& home, const os::Spawner& spawner,
                     std::string_view runner_program)
      : config_(config),
        home_(home),
        client_(spawner, accounts_),
        files_(spawner, accounts_, client_, runner_program) {
    client_.configure(config.slurm);
  }

  std::vector<Finding> run() {
    const std::optional<NodeListing> cluster = check_cluster();
    for (const PoolConfig& pool : config_.pools) {
      if (pool.engine != EngineKind::slurm) continue;
      check_work_dir(pool, cluster ? check_partition(pool, *cluster) : "");
    }
    return findings_;
  }

 private:
  void add(std::string check, Level level, std::string message, std::string hint = {}) {
    findings_.push_back({std::move(check), level, std::move(message), std::move(hint)});
  }

  /// Nothing if Slurm does not answer.
  std::optional<NodeListing> check_cluster() {
    const Result<std::string> directory = client_.command_dir();
    if (!directory) {
      add("slurm", Level::error, directory.error().message, directory.error().hint);
      return std::nullopt;
    }
    add("slurm", Level::ok, "its commands are in " + *directory);
    const Result<Settings> settings = client_.settings();
    Result<NodeListing> cluster = settings ? client_.nodes() : fail(settings.error());
    if (!cluster) {
      add("controller", Level::error, cluster.error().message,
          cluster.error().hint.empty()
              ? "run `scontrol ping`; if it needs SLURM_CONF, give that to the server too"
              : cluster.error().hint);
      return std::nullopt;
    }
    const bool is_old = is_too_old(settings->version);
    add("controller", is_old ? Level::warning : Level::ok,
        formatted("cluster {} answers, with Slurm {}", settings->cluster, settings->version),
        is_old ? "Drover needs Slurm 22.05 or later" : "");
    check_accounting(*settings);
    if (config_.slurm.enforce_credit) check_limits(*settings);
    return std::move(*cluster);
  }

  void check_accounting(const Settings& settings) {
    if (!settings.has_accounting) {
      return add("accounting", Level::warning,
                 "there is no slurmdbd: no projects are discovered, and a job that Slurm has "
                 "forgotten is judged by its runner's records alone",
                 "jobs run without it; to have it, set AccountingStorageType in slurm.conf");
    }
    const auto accounts = client_.accounts(::geteuid() != 0);
    if (!accounts) {
      return add("accounting", Level::warning, accounts.error().message,
                 "check that slurmdbd runs, with `sacctmgr show cluster`");
    }
    add("accounting", Level::ok,
        "slurmdbd answers, and shows " + count_of(std::ssize(*accounts), "account"));
  }

  void check_limits(const Settings& settings) {
    if (settings.enforces_limits) {
      return add("credit", Level::ok, "Slurm enforces limits, so a blocked account cannot submit");
    }
    add("credit", Level::error,
        "slurm.enforceCredit is set, but Slurm enforces no limits, so a block stops nothing",
        "run slurmdbd, add `limits` to AccountingStorageEnforce in slurm.conf, and restart "
        "slurmctld");
  }

  /// Gives its name, if it exists.
  std::string check_partition(const PoolConfig& pool, const NodeListing& cluster) {
    const Site site{cluster.partitions};
    const Partition* partition = site.partition(pool.partition);
    if (partition == nullptr) {
      std::vector<std::string> names;
      names.reserve(site.partitions.size());
      for (const Partition& each : site.partitions) names.push_back(each.name);
      add("partition", Level::error,
          formatted(
              "pool {}: Slurm has no {} with nodes", pool.name,
              pool.partition.empty() ? "default partition" : "partition " + quote(pool.partition)),
          "set the pool's `partition`; " + suggest(pool.partition, names));
      return {};
    }
    const auto is_in = [&](const NodeRecord& node) { return node.partition == partition->name; };
    const auto working = std::ranges::count_if(
        cluster.nodes, [&](const NodeRecord& node) { return is_in(node) && node.outage.empty(); });
    add("partition", working > 0 ? Level::ok : Level::warning,
        formatted("pool {}: {} has {}, {} in service", pool.name, partition->name,
                  count_of(std::ranges::count_if(cluster.nodes, is_in), "node"), working),
        working > 0 ? "" : "jobs will wait; `sinfo --list-reasons` says why");
    std::vector<Node> nodes;
    for (const NodeRecord& node : cluster.nodes) {
      if (!is_in(node)) continue;
      nodes.push_back({.pool = pool.name,
                       .name = node.name,
                       .gpus = std::vector<Gpu>(node.gpus.size()),
                       .address = node.address,
                       .outage = node.outage});
    }
    examine_exporters(pool, nodes, findings_);
    return partition->name;
  }

  /// With no partition, only as far as this machine can tell.
  void check_work_dir(const PoolConfig& pool, const std::string& partition) {
    if (!checked_.emplace(pool.work_dir, partition).second) return;
    if (pool.work_dir == home_.shared() && !os::exists(home_.root())) (void)prepare_home(home_);
    const engines::slurm::JobPlace place{pool.work_dir, ::geteuid(),
                                         "doctor-" + to_hex(random_bytes(8))};
    const Result<std::string> runner = files_.prepare(place).and_then(
        [&] { return files_.install_runner(place.shared_dir, place.uid); });
    if (runner) {
      add("workDir", Level::ok, formatted("pool {}: {} can be written", pool.name, pool.work_dir));
      if (!partition.empty()) check_from_node(pool, partition, place, *runner);
    } else {
      add("workDir", Level::error, formatted("pool {}: {}", pool.name, runner.error().message),
          formatted("make {} with mode 1777, or set the pool's workDir to a directory that you can "
                    "write and the nodes see",
                    shell_quote(pool.work_dir)));
    }
    (void)files_.remove(place);
  }

  void check_from_node(const PoolConfig& pool, const std::string& partition,
                       const engines::slurm::JobPlace& place, const std::string& runner) {
    const auto wait = std::chrono::ceil<std::chrono::seconds>(config_.slurm.command_timeout / 2);
    const Probe probe = engines::slurm::probe(client_, place, runner, partition, wait);
    const auto say = [&](Level level, const std::string& message, std::string hint) {
      add("compute node", level, formatted("pool {}: {}", pool.name, message), std::move(hint));
    };
    const std::string& directory = pool.work_dir;
    switch (probe.outcome) {
      case Probe::Outcome::proved:
        return say(Level::ok, formatted("{} sees {}, and runs the runner", probe.node, directory),
                   "");
      case Probe::Outcome::unseen:
        return say(Level::error, formatted("{} does not see {}", probe.node, directory),
                   "set the pool's workDir to a directory that every node has at the same path");
      case Probe::Outcome::read_only:
        return say(Level::error, formatted("{} cannot write in {}", probe.node, directory),
                   "set the pool's workDir to a directory that the nodes mount for writing");
      case Probe::Outcome::runner_failed:
        return say(Level::error,
                   formatted("{} sees {}, but cannot run the runner: {}", probe.node, directory,
                             probe.words),
                   "the workDir must not be mounted noexec, and the nodes need this machine's kind "
                   "of processor");
      case Probe::Outcome::no_node_free:
        return say(Level::warning,
                   formatted("no node of {} came free in {}, so it is not proved that they see {}",
                             partition, format_duration(wait), directory),
                   "nothing was left in the queue; try later, or raise slurm.commandTimeout");
      case Probe::Outcome::not_run:
        return say(Level::warning,
                   formatted("it is not proved that the nodes see {}: {}", directory, probe.words),
                   "if the site wants an account, a QOS or a GPU, set SLURM_ACCOUNT, SLURM_QOS or "
                   "SLURM_GPUS and run this again");
    }
  }

  const Config& config_;
  const Home& home_;
  os::Accounts accounts_;
  engines::slurm::Client client_;
  engines::slurm::JobFiles files_;
  std::set<std::pair<std::string, std::string>> checked_;  ///< Each workDir with its partition.
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> examine_slurm(const Config& config, const Home& home,
                                   std::string_view runner_program) {
  const Result<os::Spawner> spawner = os::Spawner::start();
  if (!spawner) return {{"slurm", Level::error, spawner.error().message, "try again"}};
  return ClusterExamination(config, home, *spawner, runner_program).run();
}

}  // namespace drover::app
