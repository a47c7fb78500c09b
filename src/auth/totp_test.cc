#include "auth/totp.h"

#include <gtest/gtest.h>

namespace drover::auth {
namespace {

constexpr std::string_view seed = "12345678901234567890";

TEST(Totp, GivesTheSha1VectorsOfRfc6238) {
  const auto code_at = [](Duration time) {
    return totp_code(seed, totp_step_at(TimePoint(time)), 8);
  };
  EXPECT_EQ(code_at(59s), "94287082");
  EXPECT_EQ(code_at(1111111109s), "07081804");
  EXPECT_EQ(code_at(1111111111s), "14050471");
  EXPECT_EQ(code_at(1234567890s), "89005924");
  EXPECT_EQ(code_at(2000000000s), "69279037");
  EXPECT_EQ(code_at(20000000000s), "65353130");
}

TEST(Totp, AllowsOneStepOfDriftAndNoStepTwice) {
  const TimePoint moment(100 * 30s);
  EXPECT_EQ(match_totp(seed, totp_code(seed, 99), moment, 0), 99);
  EXPECT_EQ(match_totp(seed, totp_code(seed, 101), moment, 100), 101);
  EXPECT_FALSE(match_totp(seed, totp_code(seed, 98), moment, 0));
  EXPECT_FALSE(match_totp(seed, totp_code(seed, 102), moment, 0));
  EXPECT_FALSE(match_totp(seed, totp_code(seed, 100), moment, 100));
  EXPECT_FALSE(match_totp(seed, "", moment, 0));
}

TEST(Base32, GivesTheVectorsOfRfc4648) {
  EXPECT_EQ(to_base32("f"), "MY");
  EXPECT_EQ(to_base32("fooba"), "MZXW6YTB");
  EXPECT_EQ(to_base32("foobar"), "MZXW6YTBOI");
}

}  // namespace
}  // namespace drover::auth
