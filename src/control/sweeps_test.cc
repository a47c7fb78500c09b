#include "control/sweeps.h"

#include "control/scenario.h"
#include "store/run_results.h"
#include "sweep/interval.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::string sweep_of(const std::string& fields) {
  return formatted(
      "sweep: {{seed: 7, parameters: {{x: {{distribution: uniform, min: 0, max: 1}}}}, {}}}",
      fields);
}

void report(Scenario& s, Target run, double y) {
  s.observe(run, {.kind = Scenario::Kind::exited,
                  .started_at = s.now,
                  .finished_at = s.now,
                  .exit_code = 0,
                  .results = {{"y", formatted("{}", y)}, {"note", "fine"}}});
}

WorkloadSpec spec_of(const std::string& fields) {
  return must(from_value<WorkloadSpec>(must(parse_yaml("command: 'true'\n" + fields))));
}

/// The field that an update is refused for, if it is.
std::string refused_field(const std::string& before, const std::string& after) {
  WorkloadSpec next = spec_of(after);
  const Result<> settled = settle_sweep_update(spec_of(before), next);
  return settled ? "" : settled.error().field;
}

TEST(Sweep, CommitsResultsWithTheExitAndHasRowsOnlyForRunsThatBegan) {
  Scenario s;
  const auto id = s.submit(sweep_of("samples: 1000000"));
  report(s, {id, 0}, 1.5);
  s.restart_server();
  s.stop({id});

  const auto outcomes = must(s.store->read(
      [&](store::Database& database) { return store::list_outcomes(database, id, 0, 10); }));
  ASSERT_THAT(outcomes, SizeIs(2));
  EXPECT_THAT(outcomes[0].results, ElementsAre(RunResult{"y", "1.5"}, RunResult{"note", "fine"}));
  EXPECT_EQ(s.get(id).runs.stopped, 999'998);
}

TEST(Sweep, TakesANewLimitOnParallelRunsAtOnce) {
  Scenario s(8);
  const auto id = s.submit(sweep_of("samples: 20, parallel: 2"));
  must(s.update(id, sweep_of("samples: 20, parallel: 5")));
  EXPECT_EQ(s.get(id).runs.running, 5);

  must(s.update(id, sweep_of("samples: 20, parallel: 1")));
  s.exit({id, 0});
  EXPECT_EQ(s.get(id).runs.running, 4);
  EXPECT_EQ(s.state().explain({id}).at(id).reason, Reason::ArrayLimit);
}

TEST(Sweep, OneFailureOverItsLimitStopsWhatHasNotStarted) {
  Scenario s(2);
  const auto id = s.submit(sweep_of("samples: 10, maxFailures: 1"));
  s.exit({id, 0}, 1);
  EXPECT_EQ(s.get(id).runs.stopped, 0);
  s.exit({id, 1}, 1);
  EXPECT_EQ(s.get(id).runs.stopped, 7);
  EXPECT_EQ(s.run({id, 2}).phase, Phase::Initializing);

  s.exit({id, 2});
  EXPECT_EQ(s.get(id).phase, Phase::Stopped);
  EXPECT_EQ(s.get(id).reason, Reason::TooManyFailures);
  EXPECT_THAT(s.get(id).message, HasSubstr("2 runs failed"));

  must(s.resume({id}));
  for (const int position : {0, 1, 3, 4, 5, 6, 7, 8, 9}) s.exit({id, position});
  EXPECT_EQ(s.get(id).phase, Phase::Completed);
}

TEST(Sweep, AFailureThatIsRetriedDoesNotCount) {
  Scenario s;
  const auto id = s.submit("retries: 1\n" + sweep_of("samples: 3, maxFailures: 0"));
  s.exit({id, 0}, 1);

  EXPECT_EQ(s.get(id).runs.stopped, 0);
}

TEST(Sweep, AddedRunsGetIdsThatNothingElseHas) {
  Scenario s(8);
  const auto id = s.submit(sweep_of("samples: 2"));
  s.exit({id, 0});
  s.exit({id, 1});
  const auto between = s.submit();
  must(s.update(id, sweep_of("samples: 4")));
  s.restart_server();
  const auto later = s.submit();
  must(s.update(id, sweep_of("samples: 5")));

  std::vector<std::int64_t> ids;
  const RunIds own = s.get(id).run_ids();
  for (std::int64_t position = 0; position < 5; ++position) {
    ids.push_back(own.id_at(position));
    EXPECT_EQ(own.position_of(ids.back()), position);
  }
  EXPECT_THAT(ids, ElementsAre(2, 1, 4, 5, 7));
  EXPECT_EQ(between, 3);
  EXPECT_EQ(later, 6);
  std::vector<std::int64_t> holders;
  for (std::int64_t each = 1; each <= 8; ++each) {
    const auto holder = must(s.store->read(
        [&](store::Database& database) { return store::find_holder_of_id(database, each); }));
    holders.push_back(holder ? holder->id : 0);
  }
  EXPECT_THAT(holders, ElementsAre(1, 1, 3, 1, 1, 6, 1, 0));
  EXPECT_EQ(s.get(id).runs.running, 3);
  EXPECT_EQ(s.get(id).finished_at, std::nullopt);
}

TEST(Sweep, RunsAddedWhileItIsStoppedWaitForAResume) {
  Scenario s;
  const auto id = s.submit(sweep_of("samples: 2"));
  s.stop({id});
  s.exit({id, 0}, 143, Reason::Cancelled);

  EXPECT_THAT(must(s.update(id, sweep_of("samples: 5"))).warnings,
              ElementsAre(HasSubstr("drover resume")));
  EXPECT_EQ(s.get(id).message, "Stopped by ann. 5 runs: 5 stopped");
}

TEST(SweepUpdate, RefusesWhatWouldChangeTheValuesOfARun) {
  const std::string ten = sweep_of("samples: 10");
  EXPECT_EQ(refused_field(ten, sweep_of("samples: 20, parallel: 2, maxFailures: 1")), "");
  EXPECT_EQ(refused_field(ten, sweep_of("samples: 9")), "sweep.samples");
  EXPECT_EQ(refused_field(ten, sweep_of("samples: 10, method: sobol")), "sweep.method");
  EXPECT_EQ(refused_field(ten, sweep_of("samples: 10, nominal: true")), "sweep.nominal");
  EXPECT_EQ(refused_field(ten, "sweep: {samples: 10, seed: 8}"), "sweep.seed");
  EXPECT_EQ(refused_field(ten, "sweep: {samples: 10}"), "sweep.parameters");
  EXPECT_EQ(refused_field(ten, ""), "sweep");
  EXPECT_EQ(refused_field("", ten), "sweep");
  EXPECT_EQ(refused_field("sweep: {table: {columns: [a], rows: [[1]]}}",
                          "sweep: {table: {columns: [a], rows: [[2]]}}"),
            "sweep.table");
}

constexpr auto to_within_one = "samples: 100, stopWhen: {result: y, within: 1, minRuns: 3}";

TEST(StopRule, SparesTheRestAndCompletes) {
  Scenario s;
  const auto id = s.submit(sweep_of(to_within_one));
  const auto follower = s.submit(formatted("dependsOn: [{{workload: {}}}]", id));
  report(s, {id, 0}, 10);
  report(s, {id, 1}, 10.01);
  s.restart_server();
  report(s, {id, 2}, 10.02);

  EXPECT_EQ(s.get(id).phase, Phase::Completed);
  EXPECT_EQ(s.get(id).message, "100 runs: 3 completed, 97 not needed");
  EXPECT_EQ(s.run({id, 50}).reason, Reason::NotNeeded);
  EXPECT_EQ(s.get(follower).phase, Phase::Initializing);
  EXPECT_THAT(s.resume({id}).error().hint, HasSubstr("stopWhen"));
}

TEST(StopRule, WaitsForTheSlowRunsWhichMayWidenTheInterval) {
  Scenario s(2);
  const auto id = s.submit(sweep_of(to_within_one));
  for (const int position : {1, 2, 3}) report(s, {id, position}, 10 + position / 100.0);
  EXPECT_EQ(s.get(id).runs.running, 1);

  report(s, {id, 0}, 500);
  EXPECT_EQ(s.get(id).runs.running, 2);
  EXPECT_EQ(s.get(id).runs.stopped, 0);
}

TEST(StopRule, IsNotMetByValuesThatAreAllTheSameNorByTheNominalRun) {
  Scenario s;
  const auto id = s.submit(sweep_of(std::string("nominal: true, ") + to_within_one));
  report(s, {id, 0}, 0.001);
  for (const int position : {1, 2, 3, 4}) report(s, {id, position}, 0);

  EXPECT_EQ(s.get(id).runs.stopped, 0);
  EXPECT_EQ(s.get(id).sweep_state->watched.count, 4);
}

TEST(StopRule, CountsARunThatIsDoneAgainOnceAndGoesOnWhenNarrowed) {
  Scenario s;
  const auto id = s.submit(sweep_of(to_within_one));
  for (const int position : {0, 1, 2}) report(s, {id, position}, 1 + position / 10.0);
  must(s.restart({id, 0}));
  EXPECT_THAT(s.run({id, 0}).results, IsEmpty());
  report(s, {id, 0}, 1.3);

  const RunningMoments watched = s.get(id).sweep_state->watched;
  EXPECT_EQ(watched.count, 3);
  EXPECT_NEAR(watched.mean, 1.2, 1e-12);
  // SciPy: t.ppf(0.975, 2) * 0.1 / sqrt(3)
  EXPECT_NEAR(*sweep::mean_half_width(watched), 0.2484137712, 1e-9);
  EXPECT_EQ(s.get(id).phase, Phase::Completed);

  must(s.update(id, sweep_of("samples: 100, stopWhen: {result: y, within: 0.01, minRuns: 3}")));
  EXPECT_EQ(s.get(id).phase, Phase::Running);
  EXPECT_EQ(s.get(id).runs.pending, 96);
}

TEST(StopRule, KeepsItsSumsFiniteWhateverARunReports) {
  Scenario s;
  const auto id = s.submit(sweep_of(to_within_one));
  for (const int position : {0, 1, 2}) report(s, {id, position}, position == 1 ? -1e308 : 1e308);
  s.restart_server();

  EXPECT_EQ(s.get(id).runs.running, 1);
}

TEST(SweepReport, ExpectsTheEndFromTheRunsSoFar) {
  Scenario s(2);
  const auto id = s.submit(sweep_of("samples: 10"));
  EXPECT_EQ(sweep_report_of(s.get(id), s.now)->expected_end, std::nullopt);
  s.pass(10min);
  s.exit({id, 0});
  s.exit({id, 1});

  // Two are taken to be half done, and six follow in three turns.
  EXPECT_EQ(sweep_report_of(s.get(id), s.now)->expected_end, s.now + 35min);
}

}  // namespace
}  // namespace drover::control
