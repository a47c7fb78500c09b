#include "formats/trace.h"

#include "base/testing.h"
#include "base/text.h"

namespace drover::formats {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

/// "id group/user queue submitted+run<limit PODSxGPUS/CPUS/MEMORY", with times in seconds.
std::vector<std::string> jobs_of(const std::string& text) {
  std::vector<std::string> lines;
  for (const TraceJob& job : must(read_trace(text)).jobs) {
    const Resources each = job.resources.counted();
    lines.push_back(
        formatted("{} {}/{} {} {}+{}<{} {}x{}/{}/{}", job.id, job.group, job.user, job.queue,
                  job.submitted.time_since_epoch() / 1s, format_duration(job.run_time),
                  job.time_limit ? format_duration(*job.time_limit) : "none", job.pods.value_or(0),
                  format_milli(each.gpus), format_milli(each.cpus), format_bytes(each.memory)));
  }
  return lines;
}

std::string refusal_of(const std::string& text) {
  return error_of(read_trace(text));
}

constexpr auto swf_row = "1 10 5 100 4 -1 -1 8 600 -1 1 7 3 -1 2 -1 -1 -1\n";
constexpr auto philly_header = "timestamp,duration,num_gpus,gpu_time,cluster\n";

TEST(Swf, TakesTheRequestedProcessorsOrElseTheAllocated) {
  EXPECT_THAT(jobs_of(swf_row + "2\t20\t5\t1.5\t4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"s),
              ElementsAre("1 3/7 2 10+1m40s<10m 0x0/8/0B", "2 /  20+1s500ms<none 0x0/4/0B"));
}

TEST(Swf, ReadsTheMachineAndTheStartFromComments) {
  EXPECT_EQ(must(read_trace("; MaxNodes: 4\n; MaxProcs: 32\n"s + swf_row)).cpus, whole(32));
  EXPECT_EQ(must(read_trace(";MaxProcs: -1\n;MaxNodes: 4 (thin)\n"s + swf_row)).cpus, whole(4));
  EXPECT_EQ(must(read_trace(swf_row)).cpus, std::nullopt);
  EXPECT_THAT(jobs_of("; UnixStartTime: 1000\n"s + swf_row), ElementsAre(HasSubstr(" 1010+")));
}

TEST(Swf, CountsTheRowsThatGiveNoJob) {
  const Trace trace =
      must(read_trace(swf_row + "1 10 5 40 4 -1 -1 8 600 -1 2 7 3 -1 2 -1 -1 -1\n"
                                "2 10 5 -1 4 -1 -1 8 600 -1 5 7 3 -1 2 -1 -1 -1\n"
                                "3 10 5  0 4 -1 -1 8 600 -1 5 7 3 -1 2 -1 -1 -1\n"
                                "4 10 5  9 0 -1 -1 -1 60 -1 1 7 3 -1 2 -1 -1 -1\n"
                                "5 -1 5  9 4 -1 -1 8 600 -1 1 7 3 -1 2 -1 -1 -1\n"s));
  EXPECT_EQ(trace.jobs.size(), 1U);
  EXPECT_THAT(trace.skipped, ElementsAre(Pair(Skip::no_submit_time, 1), Pair(Skip::no_run_time, 2),
                                         Pair(Skip::no_resources, 1), Pair(Skip::step, 1)));
}

TEST(Swf, NamesTheLineOfADamagedRow) {
  EXPECT_THAT(refusal_of(swf_row + "\n2 20 5 100 4 -1 -1 8 60"s),
              StartsWith("line 3: the row has 9 fields"));
  EXPECT_THAT(refusal_of("1 10 5 1e300 4 -1 -1 8 600\n"), StartsWith("line 1: field 4: \"1e300\""));
  EXPECT_THAT(refusal_of("1 10 5 9 4 -1 -1 nan 600\n"), StartsWith("line 1: field 8: \"nan\""));
  EXPECT_THAT(refusal_of("; MaxProcs: 99999999999\n"), StartsWith("line 1: MaxProcs"));
}

TEST(Philly, IsTheSameHoweverItWasSaved) {
  for (const std::string& text : {
           philly_header + "1970-01-01 00:01:00,66.5,2,133,a\n"s,
           "\xef\xbb\xbf"s + philly_header +
               "\r\n,,,,\r\n1970-01-01T08:01:00+08:00,66.5,2.0,,a\r\n",
           "sep=;\nJobs\nCluster;Num GPUs;Duration;Timestamp\na;2;66,5;1970-01-01 00:01\n"s,
           "\"timestamp\"\tduration\tnum_gpus\tcluster\tnote\n60\t66.5\t2\t\"a\"\t\"x\n\ny\"\n"s,
       }) {
    EXPECT_THAT(jobs_of(text), ElementsAre("1 a/a  60+1m6s500ms<none 0x2/1/0B")) << text;
  }
}

TEST(Philly, RefusesWhatItWouldHaveToGuess) {
  const auto refusal = [](const char* row) { return refusal_of(philly_header + "\n"s + row); };
  EXPECT_THAT(refusal("01/02/2017 10:00,66,1,66,a\n"), StartsWith("line 3: timestamp: \"01/02"));
  EXPECT_THAT(refusal("60,\"1,234\",1,66,a\n"), StartsWith("line 3: duration: \"1,234\""));
  EXPECT_THAT(refusal("60,-5,1,66,a\n"), StartsWith("line 3: duration: \"-5\""));
  EXPECT_THAT(refusal("60,5,1.5,66,a\n"), HasSubstr("is not a whole number"));
  EXPECT_THAT(refusal("60,66"), StartsWith("line 3: the row has 2 cells, and the header has 5"));
  EXPECT_THAT(refusal("60,66,1,66,\"a\n60,66,1,66,a\n"), StartsWith("line 3: a quotation mark"));
  EXPECT_THAT(refusal_of("timestamp,duration\n"), HasSubstr("there is no column num_gpus"));
}

TEST(Philly, WarnsOfALastLineWithNoEnd) {
  EXPECT_THAT(must(read_trace(philly_header + "60,66,1,66,11c"s)).warnings,
              ElementsAre(HasSubstr("cut short")));
}

TEST(Tenants, AreListedOnceEach) {
  EXPECT_THAT(must(read_tenants("vc,node num\nb,2\na,64")),
              ElementsAre(Pair("a", 64), Pair("b", 2)));
  EXPECT_THAT(error_of(read_tenants("tenant,nodes\na,1\na,2\n")), StartsWith("line 3: tenant"));
  EXPECT_THAT(error_of(read_tenants("a,1\n")), HasSubstr("tenant,nodes"));
}

TEST(Sacct, ReadsJobsAndCountsTheRest) {
  const std::string text =
      "JobID|User|Account|Partition|State|Submit|Start|Elapsed|Timelimit|AllocTRES\n"
      "4|al|ml|gpu|TIMEOUT|60|70|1-00:00:07|1-00:00:00|"
      "cpu=5,gres/gpu=16,gres/gpu:a100=16,gres/gpumem=80G,mem=1.50G,node=2\n"
      "4.batch||ml||FAILED|70|70|00:00:07||cpu=2,node=1\n"
      "5_1|bo|ml|cpu|COMPLETED|61|61|00:00:00|UNLIMITED|cpu=1,gres/gpu:t4=1,node=1\n"
      "6|bo|ml|cpu|CANCELLED by 0|62|None|00:00:00|Partition_Limit|\n"
      "7|bo|ml|cpu|CANCELLED by 0|62|90|00:00:00|Partition_Limit|\n"
      "8|bo|ml|cpu|RUNNING|63|64|10:00|10:00|cpu=1,node=1\n";
  EXPECT_THAT(jobs_of(text), ElementsAre("4 ml/al gpu 60+1d7s<1d 2x8/2.5/768Mi",
                                         "5_1 ml/bo cpu 61+0s<none 1x1/1/0B"));
  EXPECT_THAT(
      must(read_trace(text)).skipped,
      ElementsAre(Pair(Skip::never_started, 2), Pair(Skip::not_ended, 1), Pair(Skip::step, 1)));
}

TEST(Sacct, TakesOtherColumnsATrailingBarAndBarsInNames) {
  EXPECT_THAT(jobs_of("End|JobName|NNodes|NCPUS|TimelimitRaw|Start|Submit|JobIDRaw|\n"
                      "1970-01-01T00:03:00|\"a|b||c|2K|4096|90|1970-01-01T00:02:00|60|9|\n"),
              ElementsAre("9 /  60+1m<1h30m 2048x0/2/0B"));
}

TEST(Sacct, GivesTheCommandForWhatIsMissing) {
  for (const char* text :
       {"JobID|State|Elapsed\n1|FAILED|00:00:01\n", "JobID|Submit|AllocTRES\n1|60|cpu=1\n",
        "4|al|FAILED|60\n", "JobID    JobName \n------ -------- \n"}) {
    EXPECT_THAT(refusal_of(text), HasSubstr("sacct -a -X -P")) << text;
  }
  EXPECT_THAT(refusal_of("JobID|Submit|ElapsedRaw|NCPUS\n1|60|3.600|1\n"),
              StartsWith("line 2: ElapsedRaw: \"3.600\" is not a whole number"));
  EXPECT_THAT(refusal_of("JobID|Submit|ElapsedRaw|ReqTRES\n1|60|5|cpu=9P\n"),
              StartsWith("line 2: ReqTRES: \"cpu=9P\" has no sensible amount"));
}

TEST(History, IsTheSameAsCsvAndAsJson) {
  const std::string csv =
      "id,project,user,queue,phase,createdAt,startedAt,runSeconds,gpus,cpus,memory,"
      "timeLimitSeconds,runs\r\n"
      "5,p,u,q,Completed,1970-01-01T00:01:00.000Z,1970-01-01T00:01:00.000Z,9,0,1,0B,,3\r\n"
      "4,p,u,q,Stopped,1970-01-01T00:01:00.000Z,,0,0,1,0B,,\r\n"
      "3,p,u,q,Running,1970-01-01T00:01:00.000Z,1970-01-01T00:01:00.000Z,9,0,1,0B,,\r\n"
      "2,p,u,q,Failed,1970-01-01T00:01:00.000Z,1970-01-01T00:01:00.000Z,1.25,0.5,2,1Gi,60,\r\n"
      "1,p,u,q,Completed,1970-01-01T00:01:00.000Z,1970-01-01T00:01:00.000Z,9,0,1,0B,,\r\n";
  const std::string json = R"({"total": 7, "workloads": [
      {"id": 2, "project": "p", "user": "u", "queue": "q", "phase": "Failed", "runSeconds": 1.25,
       "createdAt": "1970-01-01T00:01:00Z",
       "spec": {"timeLimit": "1m", "resources": {"gpus": 0.5, "cpus": 2, "memory": "1Gi"}}},
      {"id": 1, "project": "p", "user": "u", "queue": "q", "phase": "Completed", "runSeconds": 9,
       "createdAt": "1970-01-01T00:01:00Z"}]})";
  EXPECT_THAT(jobs_of(csv),
              ElementsAre("1 p/u q 60+9s<none 1x0/1/0B", "2 p/u q 60+1s250ms<1m 1x0.5/2/1Gi"));
  EXPECT_EQ(jobs_of(json), jobs_of(csv));
  EXPECT_THAT(
      must(read_trace(csv)).skipped,
      ElementsAre(Pair(Skip::never_started, 1), Pair(Skip::not_ended, 1), Pair(Skip::array, 1)));
  EXPECT_THAT(must(read_trace(json)).warnings, ElementsAre(HasSubstr("holds 2 of 7")));
}

TEST(Trace, SaysWhatItCannotRead) {
  EXPECT_THAT(refusal_of(" \n"), StartsWith("the file is empty"));
  EXPECT_THAT(refusal_of("PK\3\4\0\0"s), StartsWith("the file is not text"));
  EXPECT_THAT(refusal_of("hello\x1b\nworld"), HasSubstr(R"(begins with "hello\x1b")"));
  EXPECT_THAT(refusal_of("{\"a\": 1}"), HasSubstr("no list of workloads"));
}

}  // namespace
}  // namespace drover::formats
