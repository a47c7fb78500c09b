#include "api/passes.h"

#include <gtest/gtest.h>

namespace drover::api {
namespace {

const TimePoint start{};

std::string issue(Passes& passes, const std::string& user, TimePoint at) {
  return passes.issue({.user = user, .expires_at = at + 30s}, at);
}

TEST(Passes, OneWorksOnceAndOnlyBeforeItsEnd) {
  Passes passes;
  const std::string prompt = issue(passes, "ann", start);
  const std::string late = issue(passes, "ann", start);

  EXPECT_TRUE(passes.redeem(prompt, start + 29s));
  EXPECT_FALSE(passes.redeem(prompt, start + 29s));
  EXPECT_FALSE(passes.redeem(late, start + 30s));
}

TEST(Passes, AUserWithTooManyLosesOnlyTheirOwnOldest) {
  Passes passes;
  const std::string others = issue(passes, "bo", start);
  const std::string first = issue(passes, "ann", start + 1s);
  const std::string second = issue(passes, "ann", start + 2s);
  for (int i = 0; i < 99; ++i) issue(passes, "ann", start + 3s);

  EXPECT_FALSE(passes.redeem(first, start + 4s));
  EXPECT_TRUE(passes.redeem(second, start + 4s));
  EXPECT_TRUE(passes.redeem(others, start + 4s));
}

}  // namespace
}  // namespace drover::api
