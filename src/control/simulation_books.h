#pragma once

// For unit tests only.

#include "base/text.h"
#include "control/simulated_server.h"
#include "store/accounting.h"

namespace drover::control {

/// What users were told and what the engine ran, kept apart from the server, which is held to it.
/// A check throws at the first rule that is broken.
class SimulationBooks {
 public:
  /// A credit for each second, so that no charge is rounded.
  static constexpr Money gpu_hour{3'600'000'000};

  struct Job {
    std::string uuid;
    std::string project;
    std::int64_t runs = 1;
    int pods = 1;
    int retries = 0;
    std::optional<std::int64_t> waits_for;
    bool needs_success = false;  ///< Of the one that it waits for.
    bool was_resumed = false;
    bool is_stopped = false;
    bool is_deleted = false;
    std::set<std::int64_t> succeeded;      ///< By position,
    std::map<std::int64_t, int> failures;  ///< as are these.
  };

  explicit SimulationBooks(SimulatedServer& server) : server_(server) {}

  void note_exit(const ScriptedEngine::Pod& pod) {
    Job& job = jobs.at(pod.request.id);
    if (!pod.exit->reason) job.succeeded.insert(pod.request.position);
    if (pod.exit->reason == Reason::NonZeroExit) ++job.failures[pod.request.position];
    if (!pod.exit->exit_code) return;
    const Duration length = pod.exit->finished_at - pod.started_at;
    wallets[job.project] -= Money{rate_of(pod).count / Duration(1h).count() * length.count()};
  }

  /// After every step, even one that crashed.
  void check_engine() {
    ScriptedEngine& engine = server_.engine;
    require(engine.breaches.empty(), join(engine.breaches, "; "));
    for (const engines::PodRequest& request : std::exchange(engine.new_starts, {})) {
      check_start(request);
    }
    std::set<std::pair<std::int64_t, std::int64_t>> runs;
    std::set<std::pair<std::string, int>> cards;
    for (const ScriptedEngine::Pod* pod : engine.running()) {
      const engines::PodRequest& request = pod->request;
      require(runs.emplace(request.id, request.position).second,
              request.key + " runs beside another attempt");
      require(std::ranges::count(server_.deletions, request.id) == 0,
              request.key + " runs, and its files are cleared");
      for (const Placement& place : request.pods) {
        for (const int gpu : place.gpus) {
          require(cards.emplace(place.node, gpu).second, request.key + " has another's GPU");
        }
      }
    }
  }

  /// The store has what was acknowledged, and nothing that was refused.
  void check_store() {
    server_.read([](store::Database& database) { return store::check_ledger(database, "db"); });
    std::map<std::int64_t, std::string> stored;
    server_.read([&](store::Database& database) {
      return database.run("SELECT id, uuid FROM workloads", {}, [&](const store::Row& row) {
        stored.emplace(row.integer(0), row.text(1));
        return Result<>();
      });
    });
    for (const auto& [id, job] : jobs) {
      require(stored[id] == job.uuid, formatted("workload {} was acknowledged, and is lost", id));
    }
    require(stored.size() == jobs.size(), "the store has a workload that was refused");
  }

  /// Once the server has heard all that the engine has to say.
  void check_agreement() {
    Holdings running;
    for (const auto& [key, pod] : server_.engine.pods) {
      require(!pod.exit, key + " has ended, and was never removed");
      running.pods[key] = pod.is_stopping;
      running.tickets.emplace(pod.request.id, pod.request.position);
      for (const Placement& place : pod.request.pods) running.nodes[place.node] += place.resources;
      running.rates[jobs.at(pod.request.id).project] += rate_of(pod);
    }
    Holdings held = server_.ask([&](const State& state) { return holdings_of(state); });
    require_equal(held.pods, running.pods, "pods, and whether they are stopping,");
    require_equal(held.tickets, running.tickets, "allocations");
    for (const auto& [node, allocated] : held.nodes) {
      require(allocated == running.nodes[node], "what is allocated does not run on " + node);
    }
    Accounting stored = server_.read(store::load_accounting);
    for (const auto& [project, balance] : wallets) {
      require_equal(held.rates[project].count, running.rates[project].count, "hourly rates");
      require_equal(held.wallets[project].count, balance.count, "balances in memory");
      require_equal(stored.balances[wallet_account(project)].count, balance.count, "balances");
    }
  }

  /// Once all has been resumed, with credit enough, and every pod has been let succeed.
  void check_outcomes() {
    for (const auto& [id, job] : jobs) {
      const Workload stored = workload(id);
      const std::string is =
          formatted("workload {} is {} ({})", id, name_of(stored.phase), stored.message);
      require(job.is_deleted == stored.deleted_at.has_value(), is + ", against what was deleted");
      if (job.is_deleted) continue;
      if (stored.phase == Phase::Completed) {
        require(std::ssize(job.succeeded) == job.runs, is + ", though a run has not succeeded");
      } else {
        require(job.waits_for && stored.reason == Reason::DependencyNeverSatisfied,
                is + ", with nothing in its way");
        require(!job.needs_success || workload(*job.waits_for).phase != Phase::Completed,
                is + ", though its dependency is met");
      }
    }
  }

  Workload workload(std::int64_t id) {
    return server_
        .read([&](store::Database& database) { return store::find_workload(database, id); })
        .value();
  }

  static void require(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
  }

  std::map<std::int64_t, Job> jobs;      ///< By id.
  std::map<std::string, Money> wallets;  ///< By project.

 private:
  struct Holdings {
    std::map<std::string, bool> pods;
    std::set<std::pair<std::int64_t, std::int64_t>> tickets;
    std::map<std::string, Resources> nodes;
    std::map<std::string, Money> rates;
    std::map<std::string, Money> wallets;
  };

  [[nodiscard]] Holdings holdings_of(const State& state) const {
    Holdings held;
    for (const engines::KnownPod& pod : state.pods()) held.pods[pod.key] = pod.stopping;
    for (const auto& [run, ticket] : state.allocations().tickets()) held.tickets.insert(run);
    const Overview overview = state.overview();
    for (const NodeReport& node : overview.pools.at(0).nodes)
      held.nodes[node.name] = node.allocated;
    for (const auto& [project, balance] : wallets) {
      const billing::Purse purse = state.accountant().wallet(project, "", state.time());
      held.rates[project] = purse.rate;
      held.wallets[project] = purse.posted;
    }
    return held;
  }

  void check_start(const engines::PodRequest& request) {
    const std::string started = request.key + " was started";
    require(jobs.contains(request.id) && jobs.at(request.id).uuid == request.uuid,
            started + ", though it was refused");
    Job& job = jobs.at(request.id);
    require(!job.is_stopped && !job.is_deleted, started + " after it was stopped or deleted");
    require(std::ssize(request.pods) == job.pods, started + " with a part of its gang");
    if (job.needs_success) {
      const Job& other = jobs.at(*job.waits_for);
      require(std::ssize(other.succeeded) == other.runs, started + " ahead of its dependency");
    }
    if (job.was_resumed) return;
    require(!job.succeeded.contains(request.position), started + " after its run had succeeded");
    require(job.failures[request.position] <= job.retries, started + " with no retry left");
  }

  static Money rate_of(const ScriptedEngine::Pod& pod) {
    Money rate;
    for (const Placement& place : pod.request.pods) {
      rate += Money{gpu_hour.count * std::ssize(place.gpus)};
    }
    return rate;
  }

  template <class T>
  static void require_equal(const T& found, const T& expected, std::string_view what) {
    if (found == expected) return;
    throw std::runtime_error(formatted("the server's {} are {}, and should be {}", what,
                                       testing::PrintToString(found),
                                       testing::PrintToString(expected)));
  }

  SimulatedServer& server_;
};

}  // namespace drover::control
