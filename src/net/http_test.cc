#include "net/http.h"

#include "base/testing.h"

namespace drover::net {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Target, IsSplitBeforeItIsDecoded) {
  const Target target = must(parse_target("/a%2Fb/c+d/?x=1+2&y&filterBy=phase==Running"));

  EXPECT_THAT(target.segments, ElementsAre("a/b", "c+d"));
  EXPECT_EQ(target.query, (Fields{{"x", "1 2"}, {"y", ""}, {"filterBy", "phase==Running"}}));
}

TEST(Target, CarriesEveryByteButNul) {
  std::string bytes;
  for (int byte = 1; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Fields query{{bytes, bytes}};

  const Target target = must(parse_target("/" + percent_encode(bytes) + "?" + encode_query(query)));

  EXPECT_THAT(target.segments, ElementsAre(bytes));
  EXPECT_EQ(target.query, query);
  EXPECT_THAT(error_of(parse_target("/a%00")), HasSubstr("NUL"));
}

TEST(Target, RefusesBrokenEscapes) {
  for (const char* target : {"/%", "/%4", "/%4g", "/?a=%-1", "a", ""}) {
    EXPECT_FALSE(parse_target(target)) << target;
  }
}

TEST(HostPort, ReadsWhatItWrites) {
  for (const char* text : {"127.0.0.1:7420", "[::1]:0", "localhost:65535"}) {
    EXPECT_EQ(must(parse_host_port(text)).text(), text);
  }
  for (const char* text : {"7420", ":7420", "a:", "a:65536", "a:-1", "::1:80", "http://a:80"}) {
    EXPECT_FALSE(parse_host_port(text)) << text;
  }
}

TEST(Headers, AreFoundInAnyLetterCase) {
  EXPECT_EQ(find_header({{"A-b", "1"}, {"a-B", "2"}}, "a-b"), "1");
  EXPECT_EQ(find_header({{"A-b", "1"}}, "a"), std::nullopt);
}

}  // namespace
}  // namespace drover::net
