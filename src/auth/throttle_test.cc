#include "auth/throttle.h"

#include <gtest/gtest.h>

namespace drover::auth {
namespace {

TEST(Throttle, SlowsOneKeyByNoMoreThanAMinute) {
  Throttle throttle;
  TimePoint moment(1000h);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(throttle.admit("ann", moment));
  EXPECT_FALSE(throttle.admit("ann", moment + 999ms));
  EXPECT_TRUE(throttle.admit("bob", moment));

  for (int i = 0; i < 100; ++i) EXPECT_TRUE(throttle.admit("ann", moment += 1min));
  EXPECT_EQ(wait_asked_by(throttle.admit("ann", moment).error()), 1min);
  EXPECT_EQ(wait_asked_by(throttle.admit("ann", moment + 59500ms).error()), 1s);
  throttle.forgive("ann");
  EXPECT_TRUE(throttle.admit("ann", moment));
}

TEST(Throttle, AFloodOfKeysFreesNoneThatIsSlowed) {
  Throttle throttle;
  const TimePoint moment(1000h);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(throttle.admit("ann", moment));
  for (int i = 0; i < 10'010; ++i) ASSERT_TRUE(throttle.admit(std::to_string(i), moment + 1ms));

  EXPECT_FALSE(throttle.admit("ann", moment + 2ms));
}

}  // namespace
}  // namespace drover::auth
