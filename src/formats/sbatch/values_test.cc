#include "formats/sbatch/values.h"

#include "base/testing.h"
#include "formats/sbatch/begin_time.h"

namespace drover::formats::sbatch {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(TimeLimit, ReadsAllSixFormsAndRoundsUpToMinutes) {
  for (const auto& [text, limit] : Cases{{"5", "5m"},
                                         {"1500", "1d1h"},
                                         {"30:00", "30m"},
                                         {"0:30", "1m"},
                                         {"1:99", "3m"},
                                         {"1:02:03", "1h3m"},
                                         {"168:00:00", "7d"},
                                         {"2-12", "2d12h"},
                                         {"2-3:04", "2d3h4m"},
                                         {"2-3:04:05", "2d3h5m"},
                                         {"0", "0s"},
                                         {"-1", "0s"},
                                         {"UNLIMITED", "0s"},
                                         {"infinite", "0s"}}) {
    EXPECT_EQ(format_duration(must(parse_time_limit(text))), limit) << text;
  }
}

TEST(TimeLimit, RefusesJunk) {
  for (const char* text : {"", "1h", "1.5", "1:2:3:4", "1-2:3:4:5", "1-2-3", "-5", "1:", ":1", "2-",
                           "1:-1", "99999-0", "9999999999:0:0", "99999999999999999999"}) {
    EXPECT_FALSE(parse_time_limit(text)) << text;
  }
}

TEST(Memory, IsInMebibytesUnlessItSaysOtherwise) {
  for (const auto& [text, size] : Cases{{"100", "100"},
                                        {"100M", "100"},
                                        {"1G", "1024"},
                                        {"1g", "1024"},
                                        {"1GB", "1024"},
                                        {"2gb", "2048"},
                                        {"1T", "1048576"},
                                        {"1500K", "2"},
                                        {"1K", "1"},
                                        {"0", "0"}}) {
    EXPECT_EQ(std::to_string(must(parse_memory(text))), size) << text;
  }
  for (const char* text : {"", "x", "G", "1B", "1GiB", "1Gi", "1.5G", "-1", "9999999999T"}) {
    EXPECT_FALSE(parse_memory(text)) << text;
  }
}

TEST(Nodes, MayBeARangeOrAList) {
  for (const auto& [text, expected] :
       Cases{{"2", "2-2"}, {"2-4", "2-4"}, {"-4", "1-4"}, {"8,2,4", "2-8"}, {"2-8:2", "2-8"}}) {
    const NodeRange range = must(parse_nodes(text));
    EXPECT_EQ(formatted("{}-{}", range.least, range.most), expected);
  }
  for (const char* text : {"", "0", "4-2", "2-", "x"}) EXPECT_FALSE(parse_nodes(text)) << text;
}

TEST(Gres, CountsGpus) {
  for (const auto& [text, count] : Cases{{"gpu", "1"},
                                         {"gpu:0", "0"},
                                         {"gpu:4", "4"},
                                         {"gpu:v100", "1"},
                                         {"gpu:1g.5gb:2", "2"},
                                         {"gpu:v100:1,nvme:10", "1"},
                                         {"gpu:a:1,gpu:b:2", "3"},
                                         {"none", "0"}}) {
    EXPECT_EQ(std::to_string(must(parse_gres(text)).gpus), count) << text;
  }
  for (const char* text :
       {"gpu:", "gpu:-1", "gpu:0.5", "gpu:v100:x", "gpu:$N", "gpu=2", "gpu:99999999999999999999"}) {
    EXPECT_FALSE(parse_gres(text)) << text;
  }
}

class BeginTime : public testing::Test {
 protected:
  BeginTime() { ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  ~BeginTime() override { ::unsetenv("TZ"); }

  /// 13:00 local time, on the day before the clocks go forward.
  const TimePoint noon_utc = must(parse_time("2026-03-28T12:00:00Z"));
};

TEST_F(BeginTime, ReadsSlurmsFormsInTheLocalZone) {
  for (const auto& [text, utc] : Cases{{"now", "2026-03-28T12:00"},
                                       {"now+60", "2026-03-28T12:01"},
                                       {"now+1hour", "2026-03-28T13:00"},
                                       {"NOW + 2 days", "2026-03-30T12:00"},
                                       {"now+5min", "2026-03-28T12:05"},
                                       {"16:00", "2026-03-28T15:00"},
                                       {"09:30:00", "2026-03-29T07:30"},
                                       {"4:30PM", "2026-03-28T15:30"},
                                       {"12am", "2026-03-28T23:00"},
                                       {"teatime", "2026-03-28T15:00"},
                                       {"noon", "2026-03-29T10:00"},
                                       {"tomorrow", "2026-03-28T23:00"},
                                       {"tomorrow 8:00", "2026-03-29T06:00"},
                                       {"noon tomorrow", "2026-03-29T10:00"},
                                       {"12/31", "2026-12-30T23:00"},
                                       {"0102", "2027-01-01T23:00"},
                                       {"123126", "2026-12-30T23:00"},
                                       {"12/31/26-10:00", "2026-12-31T09:00"},
                                       {"2026-07-01", "2026-06-30T22:00"},
                                       {"2026-07-01T12:34:00", "2026-07-01T10:34"},
                                       {"2026-07-01T12:34:00Z", "2026-07-01T12:34"}}) {
    EXPECT_EQ(format_time(must(parse_begin_time(text, noon_utc))), utc + ":00.000Z") << text;
  }
}

TEST_F(BeginTime, RefusesJunk) {
  for (const char* text : {"", "junk", "now+", "now+1year", "now+99999999999weeks", "25:00", "13pm",
                           "7", "02/30", "2026-13-01", "noon noon", "tomorrow x"}) {
    EXPECT_FALSE(parse_begin_time(text, noon_utc)) << text;
  }
}

}  // namespace
}  // namespace drover::formats::sbatch
