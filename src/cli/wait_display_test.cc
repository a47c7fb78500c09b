#include "cli/wait_display.h"

#include "base/testing.h"

namespace drover::cli {
namespace {

TEST(WaitDisplay, ATimeIsRougherTheFurtherAheadItIs) {
  EXPECT_EQ(time_ahead(-5s), "within a minute");
  EXPECT_EQ(time_ahead(59s), "within a minute");
  EXPECT_EQ(time_ahead(14min + 40s), "in about 15m");
  EXPECT_EQ(time_ahead(2h - 3s), "in about 2h");
  EXPECT_EQ(time_ahead(2h + 27min), "in about 2h30m");
  EXPECT_EQ(time_ahead(13h + 27min), "in about 13h");
  EXPECT_EQ(time_ahead(100h), "in about 4d");
}

TEST(WaitDisplay, ASuggestionCanBePasted) {
  const Suggestion fewer{.flags = "--gpus 2"};
  EXPECT_EQ(way_to_follow(fewer, 12), "drover update 12 --gpus 2");
  EXPECT_EQ(way_to_follow(fewer, std::nullopt), "--gpus 2");

  const Suggestion no_flag{.patch = Value::map().add("begin", {})};
  EXPECT_EQ(way_to_follow(no_flag, 12), R"(echo '{"begin":null}' | drover update 12 -f -)");
}

}  // namespace
}  // namespace drover::cli
