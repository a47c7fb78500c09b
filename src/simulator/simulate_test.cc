#include "simulator/simulate.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "simulator/figures.h"

namespace drover::simulator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

TraceJob on_cpus(int cpus, Duration submitted, Duration run_time,
                 std::optional<Duration> limit = std::nullopt) {
  return {.submitted = TimePoint(submitted),
          .run_time = run_time,
          .time_limit = limit,
          .resources = {.cpus = whole(cpus)}};
}

TraceJob on_gpus(const char* project, int gpus, Duration submitted, Duration run_time) {
  return {.group = project,
          .submitted = TimePoint(submitted),
          .run_time = run_time,
          .resources = {.gpus = whole(gpus)}};
}

Result<Setup> setup_of(std::string_view yaml) {
  return read_setup(must(parse_yaml(yaml)));
}

Simulation run(const Setup& setup, std::vector<TraceJob> jobs,
               TraceFormat format = TraceFormat::sacct) {
  return must(simulate({.format = format, .jobs = std::move(jobs)}, setup));
}

Simulation run(std::string_view yaml, std::vector<TraceJob> jobs) {
  return run(must(setup_of(yaml)), std::move(jobs));
}

std::vector<std::int64_t> waits_of(const Simulation& simulation) {
  std::vector<std::int64_t> waits;
  waits.reserve(simulation.jobs.size());
  for (const Passage& job : simulation.jobs) waits.push_back(job.waited / 1s);
  return waits;
}

constexpr auto easy_on_four = "{pools: [{name: p, cpus: 4}], scheduling: {policy: easy}}";

TEST(Simulate, WorksOutTheFigures) {
  const Report report = run(easy_on_four, {on_cpus(2, 20s, 5s), on_cpus(3, 0s, 100s)}).report;
  EXPECT_EQ(report.jobs, 2);
  EXPECT_EQ(report.mean_wait_seconds, 40);
  EXPECT_EQ(report.median_wait_seconds, 0);
  EXPECT_EQ(report.p95_wait_seconds, 80);
  EXPECT_DOUBLE_EQ(report.mean_bounded_slowdown, (1 + 85.0 / 10) / 2);
  EXPECT_DOUBLE_EQ(report.utilization, 310.0 / (4 * 105));
  EXPECT_DOUBLE_EQ(report.idle_while_waiting, 80.0 / (4 * 105));
}

TEST(Simulate, BackfillsByTheLimitAndNotByTheRunTime) {
  const auto wait_with_limit = [](Duration limit) {
    return waits_of(run(easy_on_four, {on_cpus(3, 0s, 100s, 100s), on_cpus(4, 1s, 10s, 10s),
                                       on_cpus(1, 2s, 5s, limit)}))[2];
  };
  EXPECT_EQ(wait_with_limit(50s), 0);
  EXPECT_EQ(wait_with_limit(500s), 108);
}

TEST(Simulate, FreesRoomBeforeTheArrivalsOfTheSameInstant) {
  EXPECT_THAT(
      waits_of(run(easy_on_four, {on_cpus(4, 0s, 10s), on_cpus(4, 10s, 0s), on_cpus(4, 10s, 10s)})),
      ElementsAre(0, 0, 0));
}

TEST(Simulate, EndsAJobAtItsLimitOrItsQueues) {
  const Simulation simulation =
      run("{pools: [{name: p, cpus: 1}], queues: [{name: q, maxTime: 1m}]}",
          {on_cpus(1, 0s, 1h, 30s), on_cpus(1, 1s, 1h), on_cpus(1, 2s, 1s, 2min)});
  EXPECT_EQ(simulation.report.timed_out, 2);
  EXPECT_EQ(simulation.report.span_seconds, 90);
  EXPECT_THAT(simulation.report.not_run_by_cause, ElementsAre(Pair("refused", 1)));
  EXPECT_THAT(simulation.report.warnings, Contains(HasSubstr("over the 1m limit of queue q")));
}

TEST(Simulate, CountsJobsThatCannotRunAndGoesOn) {
  const Report report =
      run("{pools: [{name: p, gpus: 4}], projects: [{name: a, quota: {gpus: 1}}]}",
          {on_gpus("b", 8, 0s, 1h), on_gpus("a", 2, 1s, 1h), on_gpus("b", 4, 2s, 1h)})
          .report;
  EXPECT_EQ(report.jobs, 1);
  EXPECT_THAT(report.not_run_by_cause, ElementsAre(Pair("never-started", 1), Pair("too-large", 1)));
}

/// Project a borrows b's half of the node, and b wants it after 100 seconds.
Simulation reclaim(Duration grace_period, std::optional<Duration> checkpoint_interval) {
  Setup setup =
      must(setup_of("{pools: [{name: p, gpus: 2}], jobs: [{preemptible: true}], projects:"
                    " [{name: a, quota: {gpus: 1}}, {name: b, quota: {gpus: 1}}]}"));
  setup.grace_period = grace_period;
  setup.checkpoint_interval = checkpoint_interval;
  return run(setup, {on_gpus("a", 2, 0s, 300s), on_gpus("b", 1, 100s, 50s)});
}

TEST(Simulate, APreemptedJobStartsOver) {
  const Simulation simulation = reclaim(0s, std::nullopt);
  EXPECT_THAT(waits_of(simulation), ElementsAre(50, 0));
  EXPECT_EQ(simulation.report.preemptions, 1);
  EXPECT_DOUBLE_EQ(simulation.report.lost_hours, 200.0 / 3600);
  EXPECT_EQ(simulation.report.span_seconds, 450);
}

TEST(Simulate, APreemptedJobKeepsWhatItSavedUntilItStopped) {
  const Simulation simulation = reclaim(25s, 40s);
  EXPECT_THAT(waits_of(simulation), ElementsAre(50, 25));
  EXPECT_EQ(simulation.jobs[0].lost, 5s);
  EXPECT_EQ(simulation.report.span_seconds, 175 + 180);
}

TEST(Simulate, AJobThatEndsInItsGracePeriodHasFinished) {
  const Simulation simulation = reclaim(1h, std::nullopt);
  EXPECT_THAT(waits_of(simulation), ElementsAre(0, 200));
  EXPECT_EQ(simulation.report.preemptions, 0);
}

TEST(Simulate, AJobLongerThanItsWindowFinishesOnlyWithCheckpoints) {
  auto setup = must(setup_of(
      "queues: [{name: night, window: '22:00-06:00', timeZone: UTC, atWindowEnd: requeue}]"));
  EXPECT_EQ(run(setup, {on_cpus(1, 12h, 10h)}).jobs[0].fate, Fate::never_finished);
  setup.checkpoint_interval = 1h;
  EXPECT_EQ(run(setup, {on_cpus(1, 12h, 10h)}).jobs[0].ended, TimePoint(48h));
}

TEST(Simulate, TenantsGiveTheNodesAndTheQuotas) {
  const Simulation simulation =
      run({.tenants = {{"a", 3}, {"b", 1}}},
          {on_gpus("a", 10, 0s, 100s), on_gpus("a", 4, 1s, 100s), on_gpus("c", 4, 2s, 100s)},
          TraceFormat::philly);
  EXPECT_EQ(simulation.report.pools[0].nodes, 4);
  EXPECT_EQ(simulation.jobs[0].job.request.pods, 5);
  EXPECT_THAT(waits_of(simulation), ElementsAre(0, 99, 0));
  EXPECT_THAT(simulation.report.warnings, Contains(HasSubstr("no quota and no limit: c")));
}

TEST(Simulate, WithNoSizeGivenTheClusterHoldsTheTracesPeak) {
  const Report report =
      run("", {on_gpus("a", 2, 0s, 10s), on_gpus("a", 1, 5s, 10s), on_gpus("b", 2, 10s, 10s)})
          .report;
  EXPECT_EQ(report.pools[0].gpus, 2);
  EXPECT_EQ(report.pools[0].nodes, 2);
  EXPECT_DOUBLE_EQ(report.projects[1].share, 0.4);
}

TEST(Simulate, RowsHoldNoFormula) {
  EXPECT_THAT(jobs_as_csv(run("", {on_gpus("=a,b", 1, 0s, 1s)}).jobs), HasSubstr(",\"'=a,b\","));
}

TEST(ReadSetup, NamesTheFieldAndTheLine) {
  const auto refusal = [](const char* yaml) { return error_of(setup_of(yaml)); };
  EXPECT_THAT(refusal("pools:\n- name: p\n  nodes: 0"), StartsWith("line 3: pools[0].nodes"));
  EXPECT_THAT(refusal("projects:\n- name: a\n  weight: -1"),
              StartsWith("line 3: projects[0].weight"));
  EXPECT_THAT(refusal("projects:\n- name: a\n- name: a"), StartsWith("line 3: projects[1].name"));
  EXPECT_THAT(refusal("projects: [{name: a, department: d}]"), HasSubstr("no department \"d\""));
  EXPECT_THAT(refusal("jobs: [{project: a}]"), HasSubstr("did you mean projects?"));
}

}  // namespace
}  // namespace drover::simulator
