#include <algorithm>

#include "base/testing.h"
#include "base/text.h"
#include "engines/slurm/cluster_formats.h"
#include "engines/slurm/fields.h"
#include "engines/slurm/job_formats.h"
#include "engines/slurm/trial.h"

namespace drover::engines::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view mark = "~0123456789ab~";

/// A row as Slurm prints it, from one with a pipe after each field. Field `at` becomes `value`.
std::string row(std::string_view piped, std::size_t at = SIZE_MAX, std::string_view value = {}) {
  auto fields = split(piped, '|');
  if (at != SIZE_MAX) fields.at(at) = value;
  return join({fields.begin(), fields.end()}, mark) + '\n';
}

enum Field : std::size_t {
  id,
  address,
  name = 4,
  state = 8,
  submit = 10,
  limit = 13,
  code,
  nodes,
  tres
};

// One job that exited with 3 on two nodes of two GPUs, on clusters that do not account for GPUs.
// The first is from a real cluster, and the others follow the source of their versions.
constexpr std::string_view of_22_05 =
    "7|7|1000|ann|train|abc|main|/w|FAILED|NonZeroExitCode|1700000000|1700000010|1700000070|"
    "1:00:00|768|n[1-2]|cpu=4,mem=32G,node=2,billing=4|/w/job|1|2|*|N/A|gres:gpu:2|N/A|N/A|N/A|";
constexpr std::string_view of_23_11 =
    "7|7|1000|ann|train|abc|main|/w|FAILED|NonZeroExitCode|1700000000|1700000010|1700000070|"
    "1:00:00|3:0|n[1-2]|cpu=4,mem=32768M,node=2,billing=4|/w/job|1|2|*|N/A|gres/gpu:a100:2|N/A|"
    "cpu:2|N/A|";
constexpr std::string_view of_26_05 =
    "7|7|1000|ann|train|abc|main|/w|FAILED|NonZeroExitCode|1700000000|1700000010|1700000070|"
    "1:00:00|3:0|n[1-2]|cpu=4,mem=32G,node=2,billing=4|/w/job|1|2|*|N/A|N/A|N/A|cpu=2,gres/gpu=2|N/"
    "A|";

constexpr std::string_view past =
    "7|7|1000|ann|train|abc|main|/w|CANCELLED by 1000|None|1700000000|1700000010|1700000070|"
    "Partition_Limit|0:15|n1|billing=1,cpu=1,gres/gpu=2,node=1|cpu=1,mem=100M,node=1|";

JobRecord job_with(std::size_t at, std::string_view value, std::string_view piped = of_22_05) {
  return must(read_squeue(row(piped, at, value), mark)).jobs.at(0);
}

TimePoint second(std::int64_t count) {
  return TimePoint(std::chrono::seconds(count));
}

TEST(Squeue, EveryVersionGivesTheSameJob) {
  for (const std::string_view version : {of_22_05, of_23_11, of_26_05}) {
    const JobRecord job = job_with(id, "7", version);
    EXPECT_EQ(join({job.id, job.user, job.name, job.account, job.partition, job.work_dir,
                    job.command, job.state, job.reason},
                   " "),
              "7 ann train abc main /w /w/job FAILED NonZeroExitCode");
    EXPECT_EQ(std::tuple(job.uid, job.restarts, job.exit_code, job.signal),
              std::tuple(1000U, 1, 3, 0));
    EXPECT_EQ(job.submitted_at, second(1'700'000'000));
    EXPECT_EQ(job.start, second(1'700'000'010));
    EXPECT_EQ(job.end, second(1'700'000'070));
    EXPECT_EQ(job.time_limit, 1h);
    EXPECT_THAT(job.nodes, ElementsAre("n1", "n2"));
    EXPECT_EQ(job.total, (Resources{whole(4), whole(4), mebibytes(32'768)}));
  }
}

TEST(Squeue, NoNameBreaksOrForgesARow) {
  for (const std::string_view version : {of_22_05, of_23_11, of_26_05}) {
    const std::vector<std::string> names{
        "a|b", "\n",         "\n9",  "\xff\xfe\x1b[2J",      "",
        "~",   "two\nlines", " x\r", std::string(5000, 'n'), "\n" + std::string(version) + "\n"};
    std::string text;
    for (const std::string& each : names) text += row(version, name, each);
    const JobListing listing = must(read_squeue(text, mark));

    ASSERT_EQ(listing.jobs.size(), names.size());
    for (std::size_t i = 0; i < names.size(); ++i) EXPECT_EQ(listing.jobs[i].name, names[i]);
    EXPECT_THAT(listing.unreadable, IsEmpty());
  }
}

TEST(Squeue, ABadRowHarmsOnlyItself) {
  const std::string good = row(of_22_05, id, "8");
  for (const std::string& bad :
       {row(of_22_05, submit, "2026-01-01T00:00:00"), row(of_22_05, state, "?"),
        row(of_22_05, nodes, "n[1-"), row(of_22_05, tres, "mem=99999999999P"), row("7|7|1000|"),
        row(std::string(of_22_05) + "more|")}) {
    const JobListing listing = must(read_squeue(formatted("{}{}{}", good, bad, good), mark));
    EXPECT_EQ(listing.jobs.size(), 2U) << bad;
    EXPECT_THAT(listing.unreadable, ElementsAre("7"));
  }
}

TEST(Squeue, OutputThatIsCutOffOrForeignIsNoEmptyList) {
  const std::string one = row(of_22_05);
  for (std::size_t length = 1; length < one.size(); ++length) {
    EXPECT_FALSE(read_squeue(one + one.substr(0, length), mark)) << length;
  }
  EXPECT_THAT(error_of(read_squeue("JOBID USER\n7 ann\n", mark)), HasSubstr("cannot read"));
  EXPECT_THAT(error_of(read_squeue(row("7|7|"), mark)), HasSubstr("cannot read"));
  EXPECT_THAT(must(read_squeue("", mark)).jobs, IsEmpty());
  EXPECT_EQ(must(read_squeue("a site's banner\n" + one, mark)).jobs.at(0).id, "7");
}

TEST(Squeue, ReadsEachFormOfAnExit) {
  const auto exit_of = [](std::string_view field) {
    const JobRecord job = job_with(code, field);
    return formatted("{}:{}", job.exit_code, job.signal);
  };
  EXPECT_EQ(exit_of("51200"), "200:0");
  EXPECT_EQ(exit_of("9"), "0:9");
  EXPECT_EQ(exit_of("0:9"), "0:9");
  for (const char* none : {"", "-2", "253", "0:125"}) EXPECT_EQ(exit_of(none), "0:0");
}

TEST(Squeue, ReadsEachFormOfALimit) {
  EXPECT_EQ(job_with(limit, "30:00").time_limit, 30min);
  EXPECT_EQ(job_with(limit, "2-12:00:00").time_limit, 60h);
  for (const char* none : {"UNLIMITED", "NOT_SET", "INVALID", "365-00:00:00"}) {
    EXPECT_EQ(job_with(limit, none).time_limit, std::nullopt);
  }
}

TEST(Squeue, WhatSlurmHasCountedOutweighsWhatWasAskedFor) {
  const auto gpus = [](std::string_view field) { return job_with(tres, field).total.gpus; };
  EXPECT_EQ(gpus("node=2,gres/gpu=16,gres/gpu:a100=16,gres/gpumem=80G,gres/gpuutil=9"), whole(16));
  EXPECT_EQ(gpus("node=2,gres/gpu:a100=5,gres/gpu:1g.5gb=1"), whole(6));
  EXPECT_EQ(gpus("node=3,gres/shard=40"), whole(6));
}

TEST(Gres, GpusAreCountedInEveryNotation) {
  const std::vector<std::pair<std::string_view, int>> cases{
      {"gpu:8", 8},
      {"gres:gpu", 1},
      {"gres/gpu:a100", 1},
      {"gres/gpu:1g.5gb", 1},
      {"gres/gpu:2080:3", 3},
      {"gres/gpu:a100=2", 2},
      {"gpu:a100:4(S:0-1),gpu:1g.5gb:7(S:0,2),shard:a100:64(S:0)", 11},
      {"gpu:(null):2(IDX:0,2),shard:(null):3(3/4,0/4)", 2},
      {"gpu:a100:0(IDX:N/A)", 0},
      {"gpu:t4:no_consume:2", 2},
      {"gres/shard:4,gres/gpumem:9,mps:100", 0},
      {"(null)", 0},
      {"N/A", 0}};
  for (const auto& [text, count] : cases) EXPECT_EQ(must(count_gpus(text)), count) << text;
}

TEST(Address, NamesOneRecordAndNoMore) {
  EXPECT_EQ(job_with(address, "7_[1-9,20%2]").address, "7_[1-9,20]");
  EXPECT_EQ(job_with(address, "5_3").address, "5_3");
  EXPECT_EQ(job_with(address, "6+1").address, "6+1");
  EXPECT_THAT(must(spell_out("7_[1-7:3,9-11]")), ElementsAre("7_[1,4,7,9-11]"));
  for (const char* bad : {"", "--user=ann", "7 8", "7_[1-9:0]", "7_[1..."}) {
    EXPECT_FALSE(spell_out(bad)) << bad;
  }
}

TEST(Sacct, ReadsARun) {
  const JobRecord run = must(read_sacct(row(past), mark)).jobs.at(0);
  EXPECT_EQ(std::tuple(run.state, run.reason, run.signal), std::tuple("CANCELLED", "", 15));
  EXPECT_EQ(run.total, (Resources{whole(2), whole(1), {}}));
  EXPECT_THAT(must(read_sacct(row(past, nodes, "None assigned"), mark)).jobs.at(0).nodes,
              IsEmpty());
  EXPECT_EQ(must(read_sacct(row(past, tres, ""), mark)).jobs.at(0).total.memory, mebibytes(100));
}

TEST(Sacct, AnOlderJobWithTheSameIdIsLeftOut) {
  const std::string ancient = row(
      "7|7|1000|ann|old|abc|main|/w|NODE_FAIL|None|1600000000|1600000010|1600000070||0:0|n1|||");
  JobListing runs = must(
      read_sacct(row(past, submit, "1700000070") + row(past, id, "8") + ancient + row(past), mark));
  keep_latest_jobs(runs, {"7", "9"});

  ASSERT_EQ(runs.jobs.size(), 2U);
  EXPECT_EQ(runs.jobs[0].submitted_at, second(1'700'000'000));
  EXPECT_EQ(runs.jobs[1].submitted_at, second(1'700'000'070));
}

constexpr std::string_view node =
    "n1|main*|up|1-00:00:00|mixed-|mixed+planned|none|3/5/0/8|1024|512|gpu:a100:2(S:0),shard:8|"
    "gpu:a100:1(IDX:1),shard:0|10.0.0.1|";

TEST(Sinfo, ReadsNodesAndPartitions) {
  const NodeListing listing = must(read_sinfo(row(node) + row(node, 1, "short"), mark));
  const NodeRecord& first = listing.nodes.at(0);

  EXPECT_EQ(std::tuple(first.partition, first.state, first.outage),
            std::tuple("main", "mixed", ""));
  EXPECT_EQ(first.address, "10.0.0.1");
  EXPECT_THAT(first.gpus, ElementsAre("a100", "a100"));
  EXPECT_EQ(first.allocated, (Resources{whole(1), whole(3), mebibytes(512)}));
  const Resources size{whole(2), whole(8), mebibytes(1024)};
  EXPECT_THAT(listing.partitions, ElementsAre(Partition{"main", true, 24h, size},
                                              Partition{"short", false, 24h, size}));
}

TEST(Sinfo, SaysWhyNoJobCanStartOnANode) {
  const auto outage = [](std::string_view states) {
    return must(read_sinfo(row(formatted("n1|main|{}|0/8/0/8|1|0|(null)||n1|", states)), mark))
        .nodes.at(0)
        .outage;
  };
  EXPECT_EQ(outage("up|infinite|drained|idle+drain|bad fan"), "drained: bad fan");
  EXPECT_EQ(outage("up|infinite|down*|down+not_responding|Not responding"), "down: Not responding");
  EXPECT_EQ(outage("up|infinite|idle*|idle+not_responding|none"), "not responding");
  EXPECT_EQ(outage("up|infinite|idle~|idle+cloud+not_responding+powered_down|none"), "");
  EXPECT_EQ(outage("down|infinite|idle|idle|none"), "its partition is in state down");
  EXPECT_THAT(must(read_sinfo(row(node) + row(node, 8, "?"), mark)).nodes.at(1).outage,
              HasSubstr("unclear"));
}

TEST(Trial, ANodeThatIsOutExcusesOnlyAJobThatCouldUseIt) {
  NodeListing cluster = must(read_sinfo(row(node) + row(node, 0, "n2"), mark));
  EXPECT_FALSE(may_fit_later({"--nodes=2"}, cluster, {}));
  EXPECT_TRUE(may_fit_later({"--nodes=2"}, cluster,
                            read_reserved_nodes("ReservationName=r\n   Nodes=n[2-3] NodeCnt=2\n")));

  cluster.nodes[1].outage = "down";
  EXPECT_TRUE(may_fit_later({"--nodes=2", "--partition=main"}, cluster, {}));
  EXPECT_TRUE(may_fit_later({"--nodelist=n2"}, cluster, {}));
  EXPECT_TRUE(may_fit_later({"--ntasks=16"}, cluster, {}));
  EXPECT_FALSE(may_fit_later({"--nodes=1", "--gres=gpu:9"}, cluster, {}));
  EXPECT_FALSE(may_fit_later({"--nodes=3"}, cluster, {}));
}

TEST(Trial, NothingExcusesAJobThatItsPartitionCouldNeverHold) {
  using Words = std::vector<std::string>;
  const std::string other = row(node, 1, "other");
  const NodeListing cluster = must(read_sinfo(row(node) + row(node, 0, "n2") + other, mark));
  const auto may_fit = [&](const Words& words) {
    return may_fit_later(words, cluster, {"n1", "n2"});
  };
  for (const Words& words :
       {Words{"--gres=gpu:3"}, Words{"--gres=gpu:v100:1"}, Words{"--gpus=5"},
        Words{"--gpus=3", "--nodes=1"}, Words{"--mem=2G"}, Words{"--nodes=3"},
        Words{"--cpus-per-task=9"}, Words{"--ntasks=17"},
        Words{"--ntasks-per-node=3", "--gpus-per-task=1"},
        Words{"--cpus-per-task=4", "--mem-per-cpu=300"}, Words{"--nodes=2", "--partition=other"}}) {
    EXPECT_FALSE(may_fit(words)) << words[0];
  }
  for (const Words& words :
       {Words{"--gres=gpu:a100:2", "--mem=1G", "--cpus-per-task=8"}, Words{"--gpus=4"},
        Words{"--nodes=1-9", "--ntasks=16"}, Words{"--ntasks=99", "--overcommit"}}) {
    EXPECT_TRUE(may_fit(words)) << words[0];
  }
}

TEST(Trial, AStartYearsAwayIsNoEstimate) {
  const TimePoint moment = second(1'700'000'000);
  EXPECT_EQ(estimate_in("sbatch: Job 9 to start at 1700000060 a using 1 processors", moment),
            moment + 1min);
  EXPECT_EQ(estimate_in("sbatch: Job 9 to start at 34010479714 using 1", moment), std::nullopt);
}

}  // namespace
}  // namespace drover::engines::slurm
