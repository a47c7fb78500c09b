#include "api/audit_ration.h"
#include "api/audit_summary.h"
#include "base/exec_stream.h"
#include "base/json.h"
#include "base/testing.h"
#include "base/text.h"

namespace drover::api {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string summary(std::string_view json, bool is_patch = false) {
  return summary_of(parse_json(json).value(), is_patch);
}

TEST(AuditSummary, ShowsOnlyTheValuesOfKeysKnownToBePlain) {
  EXPECT_EQ(summary(R"({"name": "a b", "code": 123456, "resources": {"gpus": 2}, "new": "x"})"),
            R"(name="a b" code resources={"gpus":2} new)");
}

TEST(AuditSummary, OnlyAPatchSaysSomethingByAnEmptyValue) {
  EXPECT_EQ(summary(R"({"email": null, "pools": []})"), "");
  EXPECT_EQ(summary(R"({"email": null, "pools": []})", true), "email=null pools=[]");
}

TEST(AuditSummary, IsShortPrintableAndWithoutTokens) {
  std::string wide;
  for (int i = 0; i < 1000; ++i) wide += "訓";
  const std::string cut = safe_text(wide);

  EXPECT_LT(cut.size(), 210U);
  EXPECT_EQ(printable(cut), cut);
  EXPECT_EQ(safe_text("a\nb"), printable("a\nb"));
  EXPECT_EQ(safe_text("tokens/drover_0123456789abcdef0123"), "(hidden)");
  EXPECT_EQ(safe_text("drover_test"), "drover_test");
}

TEST(AuditSummary, OfACommandKeepsOnlyTheProgram) {
  const std::string start = exec_stream::start + std::string(R"({"command": ["login hush", "x"]})");

  EXPECT_EQ(summary_of(fields_of_start(start), false), "program=login arguments=1 terminal=false");
}

TEST(AuditRation, NoNumberOfStrangersGetsMoreOrUsesUpAUsers) {
  AuditRation ration;
  int admitted = 0;
  for (int i = 0; i < 1000; ++i) admitted += ration.admit("", std::to_string(i)) ? 1 : 0;

  EXPECT_EQ(admitted, AuditRation::of_all_strangers);
  EXPECT_TRUE(ration.admit("ann", "0"));
  EXPECT_THAT(ration.take_omissions(), ElementsAre(Pair("", 1000 - admitted)));
  EXPECT_TRUE(ration.take_omissions().empty());
}

TEST(AuditRation, OneNetworkLeavesRoomForOthersAndHasMoreAfterAnHour) {
  AuditRation ration;
  const TimePoint start(1000h);
  ration.renew(start);
  for (int i = 0; i < AuditRation::of_a_network; ++i) EXPECT_TRUE(ration.admit("", "near"));

  EXPECT_FALSE(ration.renew(start + 59min));
  EXPECT_FALSE(ration.admit("", "near"));
  EXPECT_TRUE(ration.admit("", "far"));
  EXPECT_TRUE(ration.renew(start + 1h));
  EXPECT_TRUE(ration.admit("", "near"));
}

}  // namespace
}  // namespace drover::api
