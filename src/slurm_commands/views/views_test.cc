#include <gmock/gmock.h>

#include "model/index_ranges.h"
#include "slurm_commands/views/accounting_fields.h"
#include "slurm_commands/views/job_id.h"
#include "slurm_commands/views/queue_fields.h"
#include "slurm_commands/views/record_filter.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

using std::chrono::days;
using testing::ElementsAre;

const TimePoint noon = start_of_day(*parse_time("2026-06-10T12:00:00Z")) + 12h;

Job job_named(const std::string& name, Phase phase = Phase::Pending,
              std::optional<Reason> reason = {}) {
  JobSource source;
  source.id = 12;
  source.name = name;
  source.created_at = noon;
  source.spec.array = *Array::parse("1-9%2");
  Job job{std::make_shared<const JobSource>(source)};
  job.attempt.phase = phase;
  job.attempt.reason = reason;
  return job;
}

std::string shown(const std::vector<Job>& jobs, const Layout& layout, std::string_view keys = "") {
  const Sheet sheet = sheet_of(queue_fields(), jobs);
  return table_text(sheet, layout, *sorted_rows(sheet, keys), false);
}

std::string by_letters(const std::vector<Job>& jobs, std::string_view format,
                       std::string_view keys = "") {
  return shown(jobs, layout_by_letters(format, labels_of(queue_fields())), keys);
}

std::string recorded(const Job& job, std::string_view format,
                     const std::optional<Delimiting>& delimiting = Delimiting{}) {
  const std::vector<Record> records{{job}};
  return accounting_text(sheet_of(accounting_fields(), records),
                         accounting_layout(format, labels_of(accounting_fields())), false,
                         delimiting);
}

TEST(Layout, PadsCutsAndJustifies) {
  EXPECT_EQ(by_letters({job_named("abcdef")}, "<%4j|%.8j|%8j|%j>"),
            "<abcd|  abcdef|abcdef  |abcdef>\n");
  EXPECT_EQ(
      shown({job_named("ab")}, layout_by_names("name:.4,STATE:|,Name", labels_of(queue_fields()))),
      "  abPENDING|ab                  \n");
}

TEST(Layout, KeepsNamesFromTheTerminalAndCharactersWhole) {
  EXPECT_EQ(by_letters({job_named("a\x1b[2J\n")}, "%j").find('\x1b'), std::string::npos);
  EXPECT_EQ(by_letters({job_named("aé")}, "%2j|"), "a |\n");
}

TEST(Layout, NamesWhatItDoesNotKnow) {
  const auto labels = labels_of(queue_fields());
  EXPECT_THAT(layout_by_letters("%i %9! %", labels).unknown, ElementsAre("!"));
  EXPECT_THAT(layout_by_names("jobid,bogus:4", labels).unknown, ElementsAre("bogus"));
  EXPECT_EQ(layout_by_letters("%99999999999999999999j", labels).columns[0].width, 10'000);
}

TEST(Layout, SortsLengthsByValueAndNoLimitLast) {
  std::vector jobs{job_named("none"), job_named("hour"), job_named("less")};
  jobs[1].attempt.time_limit = 1h;
  jobs[2].attempt.time_limit = 59min;
  EXPECT_EQ(by_letters(jobs, "%j", "l"), "less\nhour\nnone\n");
  EXPECT_EQ(by_letters(jobs, "%j", "t,-j"), "none\nless\nhour\n");
  EXPECT_FALSE(sorted_rows(sheet_of(queue_fields(), jobs), "j,-"));
}

TEST(Layout, MarksWhatSacctCuts) {
  EXPECT_EQ(recorded(job_named("a-rather-long-name"), "jobid,jobn,jobname%-3", {}),
            "12           a-rather-+ a-+ \n");
}

TEST(Fields, EveryOneHasACellForAJobThatNeverRan) {
  EXPECT_THAT(by_letters({job_named("name")}, "%all"), testing::HasSubstr("|name|"));
  EXPECT_THAT(recorded(job_named("name"), "ALL"), testing::HasSubstr("|None assigned|"));
}

TEST(Fields, RunsThatAreAlikeShareAnId) {
  Job job = job_named("name");
  job.indexes = {1, 2, 3, 7};
  EXPECT_EQ(by_letters({job}, "%i %K"), "12_[1-3,7%2] 1-3,7%2\n");
  EXPECT_EQ(by_letters({job.single_runs()[3]}, "%i %A"), "12_7 19\n");
  EXPECT_EQ(compress_indexes({0, 4, 8, 12, 16, 20}), "0-20:4");
}

TEST(States, FollowPhaseAndReason) {
  const auto both = [](Phase phase, std::optional<Reason> reason) {
    const Job job = job_named("name", phase, reason);
    return formatted("{} {} {}", state_of(job), recorded_state_of(job), reason_of(job));
  };
  EXPECT_EQ(both(Phase::Stopped, Reason::Held), "PENDING PENDING JobHeldUser");
  EXPECT_EQ(both(Phase::Stopping, Reason::Cancelled), "COMPLETING CANCELLED None");
  EXPECT_EQ(both(Phase::Stopping, Reason::Restarting), "COMPLETING REQUEUED None");
  EXPECT_EQ(both(Phase::Stopped, Reason::Preempted), "PREEMPTED PREEMPTED None");
  EXPECT_EQ(both(Phase::Failed, Reason::OutOfMemory), "OUT_OF_MEMORY OUT_OF_MEMORY OutOfMemory");
  EXPECT_EQ(both(Phase::Failed, Reason::NodeFailure), "NODE_FAIL NODE_FAIL NodeDown");
  EXPECT_EQ(both(Phase::Initializing, {}), "RUNNING RUNNING None");
  EXPECT_EQ(both(Phase::Pending, Reason::EngineQueue), "PENDING PENDING Priority");
  EXPECT_EQ(both(Phase::Stopped, Reason::Requeued), "REQUEUED REQUEUED BeginTime");
  EXPECT_EQ(both(Phase::Degraded, Reason::Suspended), "SUSPENDED SUSPENDED None");
  EXPECT_EQ(both(Phase::Stopped, Reason::Lost), "FAILED FAILED SystemFailure");
  EXPECT_EQ(both(Phase::Failed, Reason::Preempted), "PREEMPTED PREEMPTED None");
}

TEST(JobIds, MayHaveRangesAndSteps) {
  const auto ids = *parse_job_ids("7,12_[1,3-4],12_3.batch,9_*");
  ASSERT_EQ(ids.size(), 4);
  EXPECT_EQ(ids[1].indexes->size(), 3);
  EXPECT_EQ(ids[2].reference() + " " + ids[2].step, "12_3 batch");
  for (const char* bad : {"abc", "0", "-1", "1_", "1_2_3", "1.x", "1_[2", "99999999999999999999"}) {
    EXPECT_EQ(parse_job_ids(bad).error().message, bad);
  }
}

TEST(Units, AreSlurms) {
  EXPECT_EQ(brief_duration(3s) + " " + brief_duration(90min), "0:03 1:30:00");
  EXPECT_EQ(full_duration(3s) + " " + brief_duration(days(2) + 3h), "00:00:03 2-03:00:00");
  EXPECT_EQ(size_text(mebibytes(1024)) + size_text(mebibytes(1536)), "1G1.50G");
  EXPECT_EQ(size_text(mebibytes(16000)) + size_text(mebibytes(512), 'G'), "16000M0.50G");
  EXPECT_EQ(moment_text(noon - days(1), "relative", noon), "Ystday 12:00");
  EXPECT_EQ(moment_text(noon, "%H.%M", noon), "12.00");
}

TEST(Units, PastTimesAreNotTakenForTheirNextOccurrence) {
  EXPECT_EQ(parse_past_time("09:00", noon).value(), noon - 3h);
  EXPECT_EQ(parse_past_time("15:00", noon).value(), noon + 3h);
  EXPECT_EQ(parse_past_time("now-2hours", noon).value(), noon - 2h);
  EXPECT_EQ(moment_text(parse_past_time("06/01", noon).value(), "%F", noon), "2026-06-01");
  EXPECT_EQ(moment_text(parse_past_time("2030-01-02", noon).value(), "%F", noon), "2030-01-02");
}

TEST(RecordFilter, AStateMustHaveHeldWithinTheWindow) {
  Job job = job_named("name", Phase::Completed);
  job.attempt.started_at = noon + 1h;
  job.attempt.finished_at = noon + 2h;
  const auto admits = [&](const char* state, Duration from, Duration to) {
    return RecordFilter{noon + from, noon + to, {state}}.admits(job);
  };
  EXPECT_TRUE(admits("PENDING", 0h, 30min));
  EXPECT_FALSE(admits("RUNNING", 0h, 30min));
  EXPECT_TRUE(admits("RUNNING", 90min, 100min));
  EXPECT_FALSE(admits("COMPLETED", 90min, 100min));
  EXPECT_TRUE(admits("COMPLETED", 90min, 3h));
}

}  // namespace
}  // namespace drover::slurm_commands
