#include "engines/slurm/outcome.h"

#include "base/testing.h"

namespace drover::engines::slurm {
namespace {

constexpr TimePoint noon{12h};

JobRecord ran(std::string state, Duration length = 1h) {
  return {
      .id = "7", .state = std::move(state), .start = noon, .end = noon + length, .nodes = {"n1"}};
}

Traces recorded(std::optional<Reason> reason, int code) {
  return {.claimed_at = noon + 1s,
          .exited_at = noon + 5s,
          .ending = Observation{.finished_at = noon + 2s, .exit_code = code, .reason = reason}};
}

TEST(SlurmOutcome, TimesAreSlurmsWhateverTheRunnerRecorded) {
  const Traces traces = recorded(Reason::NonZeroExit, 3);
  const Observation seen = ending_of(ran("FAILED"), &traces);

  EXPECT_EQ(seen.started_at, noon);
  EXPECT_EQ(seen.finished_at, noon + 1h);
  EXPECT_EQ(seen.reason, Reason::NonZeroExit);
  EXPECT_EQ(seen.exit_code, 3);
}

TEST(SlurmOutcome, TheStateCountsThoughTheExitCodeIsZero) {
  const Traces traces = recorded(std::nullopt, 0);
  for (const auto& [state, reason] : {std::pair{"TIMEOUT", Reason::TimeLimit},
                                      {"NODE_FAIL", Reason::NodeFailure},
                                      {"CANCELLED", Reason::Cancelled},
                                      {"PREEMPTED", Reason::Preempted},
                                      {"OUT_OF_MEMORY", Reason::OutOfMemory}}) {
    const Observation seen = ending_of(ran(state), &traces);
    EXPECT_EQ(seen.reason, reason) << state;
    EXPECT_TRUE(seen.did_work) << state;
  }
}

TEST(SlurmOutcome, AFailureInTheTimeOfGraceIsAPreemption) {
  JobRecord job = ran("FAILED");
  job.was_preempted = true;
  EXPECT_EQ(ending_of(job, nullptr).reason, Reason::Preempted);

  job.state = "COMPLETED";
  EXPECT_EQ(ending_of(job, nullptr).reason, std::nullopt);
}

TEST(SlurmOutcome, OnlyABriefLaunchFailureIsFree) {
  const Traces traces = recorded(Reason::LaunchFailure, 127);

  EXPECT_FALSE(ending_of(ran("FAILED", 1s), &traces).did_work);
  EXPECT_TRUE(ending_of(ran("FAILED", 1h), &traces).did_work);
}

TEST(SlurmOutcome, AJobWhoseRunnerNeverBeganFailedToLaunch) {
  const Traces traces{.slurm_output = "exec: runner: not found"};
  const Observation seen = ending_of(ran("FAILED", 0s), &traces);

  EXPECT_EQ(seen.reason, Reason::LaunchFailure);
  EXPECT_THAT(seen.message, testing::HasSubstr("runner: not found"));

  const Traces of_no_directory;
  EXPECT_EQ(ending_of(ran("FAILED"), &of_no_directory).reason, Reason::NonZeroExit);
}

TEST(SlurmOutcome, AJobCancelledWhileItWaitedNeverStarted) {
  JobRecord job = ran("CANCELLED", 0s);
  job.nodes.clear();
  const Observation seen = ending_of(job, nullptr);

  EXPECT_EQ(seen.started_at, std::nullopt);
  EXPECT_FALSE(seen.did_work);
}

TEST(SlurmOutcome, AForgottenJobEndedWhenItsRecordLastChanged) {
  const Observation seen = ending_of("7", recorded(std::nullopt, 0), noon + 9h);

  EXPECT_EQ(seen.reason, std::nullopt);
  EXPECT_EQ(seen.finished_at, noon + 5s);
  EXPECT_EQ(ending_of("7", {.claimed_at = noon}, noon + 9h).reason, Reason::NodeFailure);
  EXPECT_EQ(ending_of("7", Traces{}, noon + 9h).reason, Reason::Lost);
}

TEST(SlurmOutcome, AStateThatIsNotKnownIsNoEnd) {
  EXPECT_EQ(stage_of(ran("HIBERNATING")), Stage::ending);
  EXPECT_EQ(stage_of(ran("COMPLETING")), Stage::ending);
}

TEST(SlurmOutcome, ReasonsKeepSlurmsWord) {
  for (const auto& [word, reason] : {std::pair{"Priority", Reason::Priority},
                                     {"QOSMaxJobsPerUserLimit", Reason::UserLimit},
                                     {"AssocGrpGRES", Reason::OverLimit},
                                     {"PartitionTimeLimit", Reason::NeverFits},
                                     {"ReqNodeNotAvail, UnavailableNodes:n1", Reason::Drained},
                                     {"JobHeldAdmin", Reason::EngineQueue}}) {
    const Observation seen = waiting_of({.id = "7", .state = "PENDING", .reason = word});
    EXPECT_EQ(seen.reason, reason) << word;
    EXPECT_THAT(seen.message, testing::HasSubstr(word));
  }
}

TEST(SlurmOutcome, RoomAddsUpToWhatSlurmGave) {
  const JobRecord job{.nodes = {"n1", "n2"}, .total = {whole(3), whole(5), mebibytes(64)}};

  EXPECT_THAT(room_of(job, "hpc", mebibytes(2)),
              testing::ElementsAre(Placement{"hpc", "n1", {whole(2), whole(3), mebibytes(1)}},
                                   Placement{"hpc", "n2", {whole(1), whole(2), mebibytes(1)}}));
}

}  // namespace
}  // namespace drover::engines::slurm
