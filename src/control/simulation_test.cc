// Random users on a server that crashes, held to the rules of simulation_books.h. DROVER_TEST_SEEDS
// says how many seeds to try, and DROVER_TEST_SEED the first. A seed that fails alone also prints
// its story.

#include <array>
#include <numeric>

#include "base/yaml.h"
#include "control/dependencies.h"
#include "control/simulation_books.h"
#include "scheduler/random_site.h"

namespace drover::control {
namespace {

using Fault = SimulatedServer::Fault;

/// Where a story's faults come.
struct FaultPlan {
  int percent = 0;          ///< Of all commits and actions.
  int crash_at_commit = 0;  ///< Counted from 1,
  int crash_at_action = 0;  ///< as is this.
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, FaultPlan plan) : dice_(seed), fault_dice_(~seed), plan_(plan) {}

  void play(int steps) {
    server_.start();
    while (server_.organization()->project("a") == nullptr) step([&] { make_projects(); });
    for (const char* project : projects) step([&] { grant(project, dice_.pick({50, 500, 5000})); });
    for (int i = 0; i < 3; ++i) step([&] { submit(); });
    for (int i = 0; i < steps; ++i) step([&] { do_anything(); });
  }

  /// With no more faults, whatever can still complete must do so.
  void finish() {
    plan_ = {};
    for (const char* project : projects) step([&] { grant(project, 10'000'000); });
    drain();
    for (const auto& [id, job] : books_.jobs) {
      const std::int64_t next = id;
      if (job.is_deleted || books_.workload(id).phase == Phase::Completed) continue;
      step([&] { resume({next}); });
    }
    drain();
    books_.check_store();
    books_.check_outcomes();
  }

  /// The reasons of all events, which show what the story has reached.
  std::set<std::string> reasons() {
    std::set<std::string> found;
    server_.read([&](store::Database& database) {
      return database.run("SELECT DISTINCT reason FROM events", {}, [&](const store::Row& row) {
        found.emplace(row.text(0));
        return Result<>();
      });
    });
    return found;
  }

  std::vector<std::string> story;
  int commits = 0;
  int actions = 0;
  int crashes = 0;

 private:
  static constexpr std::array projects{"a", "b"};
  static constexpr int gpu_quota = 3;

  static Config priced_config() {
    Config config;
    config.pools[0].price.gpu_hour = SimulationBooks::gpu_hour;
    return config;
  }

  static std::vector<Node> two_nodes() {
    Node node{.pool = "default", .name = "n1", .cpus = whole(6), .memory = mebibytes(65536)};
    for (int index = 0; index < 3; ++index) node.gpus.push_back({.index = index});
    std::vector nodes{node, node};
    nodes[1].name = "n2";
    return nodes;
  }

  Fault fault_at_commit() {
    if (++commits == plan_.crash_at_commit) return Fault::crash;
    if (!fault_dice_.chance(plan_.percent)) return Fault::none;
    return fault_dice_.pick({Fault::crash, Fault::failed_commit});
  }

  bool crashes_at_action() {
    return ++actions == plan_.crash_at_action || fault_dice_.chance(plan_.percent);
  }

  void step(const std::function<void()>& what) {
    const bool was_recovering = server_.is_recovering();
    what();
    if (!was_recovering && server_.is_recovering()) story.emplace_back("  its commit fails");
    books_.check_engine();
    if (server_.has_crashed())
      crash_and_start(formatted("  crash, by commit {}, action {}", commits, actions));
    if (server_.engine.reports.empty() && !server_.is_recovering()) books_.check_agreement();
  }

  void crash_and_start(std::string why) {
    story.push_back(std::move(why));
    ++crashes;
    server_.kill();
    books_.check_store();
    server_.clock.pass(dice_.pick({0s, 2s, 600s}));
    const bool is_reboot = dice_.chance(10);
    for (ScriptedEngine::Pod* pod : server_.engine.running()) {
      if (is_reboot) {
        end(*pod, std::nullopt, Reason::NodeFailure);
      } else if (dice_.chance(25)) {
        end_somehow(*pod);
      }
    }
    server_.engine.recovers_at_once = dice_.chance(50);
    server_.start();
    books_.check_engine();
  }

  void do_anything() {
    const int kind = dice_.between(1, 100);
    const std::vector<ScriptedEngine::Pod*> running = server_.engine.running();
    if (kind <= 16 || books_.jobs.empty()) return submit();
    if (kind <= 21) return stop(any_target());
    if (kind <= 26) return resume(any_target());
    if (kind <= 27) return run_again("restart", &State::restart, any_target());
    if (kind <= 29) return hold(any_target());
    if (kind <= 31) return run_again("release", &State::release, any_target());
    if (kind <= 33) return remove(any_target().workload);
    if (kind <= 36) return grant(dice_.one_of(projects), dice_.pick({20, 300, 3000}));
    if (kind <= 37) return crash_and_start("the server is killed at rest");
    if (kind <= 50) return pass(dice_.pick<Duration>({300ms, 2s, 20s, 90s}));
    if (kind <= 53 && !running.empty()) return server_.engine.report_on(*dice_.one_of(running));
    if (kind <= 82 && !running.empty()) end_somehow(*dice_.one_of(running));
    hear(dice_.pick<std::size_t>({0, 1, 2, 100, 100, 100}));
  }

  Target any_target() {
    // The latest few, which are the likeliest to be live.
    const int most = std::min(static_cast<int>(books_.jobs.size()), dice_.pick({4, 4, 100}));
    const auto& [id, job] = *std::prev(books_.jobs.end(), dice_.between(1, most));
    if (job.runs == 1 || dice_.chance(60)) return {id};
    return {id, dice_.between(0, static_cast<int>(job.runs) - 1)};
  }

  Result<Accepted> request(const std::string& what, Change change) {
    story.push_back(what);
    Result<Accepted> answer = server_.change(std::move(change));
    story.back() += answer ? formatted(" -> {}", answer->target.workload)
                           : " -> refused. " + answer.error().message;
    return answer;
  }

  void make_projects() {
    const auto add = [](Organization& organization) -> Result<> {
      for (const char* name : projects) {
        Project& project = organization.projects.emplace_back();
        project.name = name;
        project.quota.gpus = whole(gpu_quota);
      }
      return {};
    };
    (void)request("make projects", {.apply = [&](State& state) { return state.reorganize(add); }});
  }

  void grant(const std::string& project, std::int64_t credits) {
    const LedgerEntry entry{.from = std::string(issued_account),
                            .to = wallet_account(project),
                            .amount = Money{credits * 1'000'000},
                            .project = project};
    Money& wallet = books_.wallets[project];
    if (request(formatted("grant {} to {}", credits, project),
                {.apply = [&](State& state) { return state.post(entry); }})) {
      wallet += entry.amount;
    }
  }

  std::string random_fields(SimulationBooks::Job& job) {
    job.project = dice_.one_of(projects);
    job.retries = dice_.pick({0, 0, 1, 2});
    const char* priority = dice_.pick({"low", "medium", "high"});
    const int gpus = dice_.pick({0, 1, 1, 2, 3});
    std::string fields =
        formatted("project: {}, retries: {}, priority: {}, resources: {{gpus: {}, cpus: 1}}",
                  job.project, job.retries, priority, gpus);
    if (dice_.chance(25)) {
      job.runs = dice_.between(2, 4);
      fields += formatted(", array: '1-{}{}'", job.runs, dice_.pick({"", "%2"}));
    } else if (dice_.chance(30)) {
      job.pods = gpus < 2 ? dice_.between(2, 3) : 2;
      fields += formatted(", distributed: {{nodes: {}}}", job.pods);
    }
    // Beyond the quota, nothing else would ever start.
    if (gpus * job.pods > gpu_quota || dice_.chance(60)) fields += ", preemptible: true";
    if (!books_.jobs.empty() && dice_.chance(25)) {
      job.waits_for = any_target().workload;
      job.needs_success = dice_.chance(60);
      const char* outcome = job.needs_success ? "success" : dice_.pick({"any", "failure", "start"});
      fields += formatted(", dependsOn: [{{workload: {}, outcome: {}}}]", *job.waits_for, outcome);
    }
    return fields;
  }

  void submit() {
    SimulationBooks::Job job{.uuid = formatted("u{}", story.size())};
    const std::string fields = random_fields(job);
    auto spec = must(from_value<WorkloadSpec>(must(parse_yaml("{command: x, " + fields + "}"))));
    const Owner owner{dice_.pick({"ann", "bob"}), 1000, true};
    const Terms terms = must(admit(spec, owner, server_.config(), *server_.organization(),
                                   [](const std::string&) { return Capabilities{}; }));
    const Submission submission = submission_of(spec, terms, owner, job.uuid);
    const auto answer = request(
        formatted("{} submits {}", owner.name, fields),
        {loads_for(submission.waits), [&](State& state) { return state.submit(submission); }});
    if (!answer) return;
    SimulationBooks::require(books_.jobs.emplace(answer->target.workload, job).second,
                             "an id was given out twice");
  }

  static std::string label(Target target) {
    return target.position ? formatted("{} at {}", target.workload, *target.position)
                           : std::to_string(target.workload);
  }

  // The verbs load what their routes in src/api do.

  void stop(Target target) {
    Change change{.apply = [&](State& state) { return state.stop(target, "ann"); }};
    if (books_.workload(target.workload).runs.stopped > 0) change.needs.push_back({target, true});
    if (request("stop " + label(target), change) && !target.position) {
      books_.jobs.at(target.workload).is_stopped = true;
    }
  }

  void hold(Target target) {
    const store::Load need{target, true};
    (void)request("hold " + label(target),
                  {{need}, [&](State& state) { return state.hold(target, "ann"); }});
  }

  void resume(Target target) { run_again("resume", &State::resume, target); }

  void run_again(const std::string& word, Result<Accepted> (State::*verb)(Target), Target target) {
    Change change{loads_for(books_.workload(target.workload).waits),
                  [&](State& state) { return (state.*verb)(target); }};
    change.needs.push_back({target, true, verb == &State::restart});
    if (!request(formatted("{} {}", word, label(target)), change)) return;
    SimulationBooks::Job& job = books_.jobs.at(target.workload);
    job.was_resumed = true;
    job.is_stopped = false;
  }

  void remove(std::int64_t id) {
    const store::Load need{.target = {id}};
    if (request(formatted("delete {}", id),
                {{need}, [&](State& state) { return state.remove(id, "ann"); }})) {
      books_.jobs.at(id).is_deleted = true;
    }
  }

  void pass(Duration time) {
    story.push_back(format_duration(time) + " pass");
    server_.pass(time);
  }

  void hear(std::size_t most) {
    story.push_back(formatted("{} reports arrive", std::min(most, server_.engine.reports.size())));
    server_.hear(most);
  }

  void end(ScriptedEngine::Pod& pod, std::optional<int> code, std::optional<Reason> reason) {
    story.push_back(formatted("{} ends: {}", pod.request.key, reason ? name_of(*reason) : "well"));
    server_.engine.end(pod, code, reason);
    books_.note_exit(pod);
  }

  void end_somehow(ScriptedEngine::Pod& pod) {
    if (pod.is_stopping && dice_.chance(75)) return end(pod, 143, Reason::Cancelled);
    if (dice_.chance(60)) return end(pod, 0, std::nullopt);
    if (dice_.chance(85)) return end(pod, 1, Reason::NonZeroExit);
    end(pod, std::nullopt, Reason::NodeFailure);
  }

  /// Lets every pod succeed, until none starts within the longest back-off.
  void drain() {
    const ScriptedEngine& engine = server_.engine;
    for (int round = 0; round < 1000; ++round) {
      step([&] { pass(10min); });
      if (engine.pods.empty() && engine.reports.empty() && server_.deletions.empty()) return;
      for (ScriptedEngine::Pod* pod : server_.engine.running()) end(*pod, 0, std::nullopt);
      step([&] { hear(engine.reports.size()); });
    }
    throw std::runtime_error("the work never ends");
  }

  scheduler::Dice dice_;
  scheduler::Dice fault_dice_;
  FaultPlan plan_;

  // Near a month's end, where charges are split.
  SimulatedServer server_{
      priced_config(),
      two_nodes(),
      must(parse_time("2030-01-31T23:55:00Z")),
      {[this] { return fault_at_commit(); }, [this] { return crashes_at_action(); }}};
  SimulationBooks books_{server_};
};

std::vector<std::uint64_t> seeds_to_try(std::uint64_t usual_count) {
  const char* first = std::getenv("DROVER_TEST_SEED");
  const char* count = std::getenv("DROVER_TEST_SEEDS");
  std::vector<std::uint64_t> seeds(count == nullptr ? usual_count : std::stoull(count));
  std::iota(seeds.begin(), seeds.end(), first == nullptr ? 1 : std::stoull(first));
  return seeds;
}

struct Played {
  bool has_passed = false;
  int commits = 0;  ///< Before it was let finish,
  int actions = 0;  ///< as are these.
  int crashes = 0;
  std::vector<std::string> story;
  std::set<std::string> reasons;
};

Played simulate(std::uint64_t seed, int steps, FaultPlan plan) {
  Simulation simulation(seed, plan);
  Played played;
  try {
    simulation.play(steps);
    played = {false, simulation.commits, simulation.actions, simulation.crashes};
    simulation.finish();
    played.has_passed = true;
  } catch (const std::exception& broken) {
    ADD_FAILURE() << "DROVER_TEST_SEED=" << seed << " DROVER_TEST_SEEDS=1: " << broken.what()
                  << (seeds_to_try(0).size() == 1 ? "\n" + join(simulation.story, "\n") : "");
  }
  played.story = simulation.story;
  played.reasons = simulation.reasons();
  return played;
}

TEST(Simulation, KeepsItsRulesThroughRandomCrashesAndFailedCommits) {
  for (const std::uint64_t seed : seeds_to_try(4)) simulate(seed, 150, {.percent = 8});
}

TEST(Simulation, KeepsItsRulesThroughACrashAtEachCommitAndEachAction) {
  constexpr int steps = 20;
  for (const std::uint64_t seed : seeds_to_try(1)) {
    const Played calm = simulate(seed, steps, {});
    bool has_passed = calm.has_passed;
    for (int at = 1; has_passed && at <= calm.commits + calm.actions; ++at) {
      const FaultPlan plan = at <= calm.commits ? FaultPlan{.crash_at_commit = at}
                                                : FaultPlan{.crash_at_action = at - calm.commits};
      const Played crashed = simulate(seed, steps, plan);
      has_passed = crashed.has_passed;
      EXPECT_TRUE(!has_passed || crashed.crashes > 0) << "DROVER_TEST_SEED=" << seed;
    }
  }
}

TEST(Simulation, ASeedRepeatsItsStory) {
  for (const std::uint64_t seed : seeds_to_try(1)) {
    EXPECT_EQ(simulate(seed, 100, {.percent = 8}).story, simulate(seed, 100, {.percent = 8}).story)
        << "DROVER_TEST_SEED=" << seed;
  }
}

TEST(Simulation, ItsStoriesReachEveryKindOfEnd) {
  std::set<std::string> missing{
      "Completed", "NonZeroExit", "NodeFailure", "BackOff",     "Preempted",
      "Cancelled", "Held",        "Deleted",     "OutOfCredit", "DependencyNeverSatisfied"};
  for (std::uint64_t seed = 101; seed <= 120 && !missing.empty(); ++seed) {
    const Played played = simulate(seed, 150, {.percent = 8});
    for (const std::string& reason : played.reasons) missing.erase(reason);
  }

  EXPECT_THAT(missing, testing::IsEmpty());
}

}  // namespace
}  // namespace drover::control
