#include "oidc/flows.h"

#include <gtest/gtest.h>

namespace drover::oidc {
namespace {

constexpr TimePoint start{1h};

TEST(Flows, OneThatHasExpiredIsGone) {
  Flows flows;
  flows.add("a", {.expires_at = start + 10min}, start);

  EXPECT_NE(flows.find("a", start + 9min), nullptr);
  EXPECT_EQ(flows.find("a", start + 10min), nullptr);
}

TEST(Flows, AFloodPushesOutOnlyItsOwnOldest) {
  Flows flows;
  flows.add("ann's", {.source = "ann", .expires_at = start + 1min}, start);
  for (std::size_t i = 0; i < Flows::most; ++i) {
    flows.add(std::to_string(i), {.source = "flood", .expires_at = start + 2min + Duration(i)},
              start);
  }

  EXPECT_NE(flows.find("ann's", start), nullptr);
  EXPECT_EQ(flows.find("0", start), nullptr);
  EXPECT_NE(flows.find("1", start), nullptr);
}

TEST(Flows, NoStateMatchesAFlowThatWaitsForNoBrowser) {
  Flows flows;
  flows.add("a", {.kind = OidcFlowKind::device, .expires_at = start + 1min}, start);

  EXPECT_EQ(flows.awaiting(""), "");
}

}  // namespace
}  // namespace drover::oidc
