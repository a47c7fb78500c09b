#include "base/time.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(Duration, IsWrittenAsItIsRead) {
  for (const char* text : {"0s", "250ms", "1h30m", "2d3s"}) {
    EXPECT_EQ(format_duration(must(parse_duration(text))), text);
  }
  EXPECT_EQ(format_duration(must(parse_duration("1.5h"))), "1h30m");
}

TEST(Duration, NeedsAUnitAndABound) {
  EXPECT_THAT(error_of(parse_duration("90")), testing::HasSubstr("write 90s, 90m or 90h"));
  for (const char* text : {"", "h", "-1s", "1h30", "1:30", "36501d", "99999999999999999d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Time, IsKeptInUtc) {
  EXPECT_EQ(format_time(must(parse_time("2026-03-01T01:30:00.1239+08:00"))),
            "2026-02-28T17:30:00.123Z");
  EXPECT_EQ(format_time(must(parse_time("2026-03-01"))), "2026-03-01T00:00:00.000Z");
}

TEST(Time, MustExistAndHaveAZone) {
  for (const char* text : {"", "2026-02-30", "2026-03-01T09:30:00", "2026-03-01T24:00:00Z"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
}

}  // namespace
}  // namespace drover
