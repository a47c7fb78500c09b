#include "gateway/headers.h"

#include "base/testing.h"

namespace drover::gateway {
namespace {

using testing::ElementsAre;
using testing::Pair;

Site site() {
  return {"gpu:7500", false};
}

bool is_foreign(std::string method, net::Fields headers) {
  return presented_in({.method = std::move(method), .headers = std::move(headers)}, "a", site())
      .is_foreign;
}

TEST(GatewayHeaders, OnlyThatApplicationsCookiesAndDroversTokensArePresented) {
  const net::Request request{
      .method = "GET",
      .headers = {{"cookie", "drover-app-a=1; drover-app-ab=2; __Host-drover-app-a=3"},
                  {"Authorization", "Bearer its-own"}}};

  EXPECT_THAT(presented_in(request, "a", site()).cookies, ElementsAre("1"));
  EXPECT_THAT(presented_in(request, "a", {"gpu", true}).cookies, ElementsAre("3"));
  EXPECT_FALSE(presented_in(request, "a", site()).bearer);
  EXPECT_TRUE(
      presented_in({.headers = {{"authorization", "bearer  drover_1"}}}, "a", site()).bearer);
}

TEST(GatewayHeaders, AnotherPortOrSchemeIsAnotherOrigin) {
  EXPECT_FALSE(is_foreign("POST", {{"Origin", "http://gpu:7500"}}));
  EXPECT_FALSE(is_foreign("POST", {{"Origin", "null"}, {"Sec-Fetch-Site", "same-origin"}}));
  EXPECT_TRUE(is_foreign("POST", {{"Origin", "http://gpu:7501"}}));
  EXPECT_TRUE(is_foreign("GET", {{"Origin", "https://gpu:7500"}}));
  EXPECT_TRUE(
      is_foreign("POST", {{"Sec-Fetch-Site", "same-site"}, {"Sec-Fetch-Dest", "document"}}));
}

TEST(GatewayHeaders, AClientCannotSayWhereItCameFromOrRemoveTheHost) {
  const net::Request request{.headers = {{"Connection", "host, x-forwarded-for"},
                                         {"X_Forwarded_For", "192.0.2.1"},
                                         {"Forwarded", "host=other"},
                                         {"Upgrade", "h2c"},
                                         {"Cookie", "drover-app-b=1"}},
                             .peer_address = "::1"};

  EXPECT_THAT(headers_for_application(request, site()),
              ElementsAre(Pair("Host", "gpu:7500"), Pair("X-Forwarded-For", "::1"),
                          Pair("X-Forwarded-Host", "gpu:7500"), Pair("X-Forwarded-Proto", "http")));
}

TEST(GatewayHeaders, AnApplicationCannotSetDroversCookies) {
  EXPECT_THAT(headers_for_client({{"set-cookie", "drover-app-b=1"},
                                  {"Set-Cookie", "= drover-app-b=1"},
                                  {"Set-Cookie", "__Host-drover-app-b=1"},
                                  {"Set-Cookie", "own=drover-app-b"}},
                                 false),
              ElementsAre(Pair("Set-Cookie", "own=drover-app-b")));
}

}  // namespace
}  // namespace drover::gateway
