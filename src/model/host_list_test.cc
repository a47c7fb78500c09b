#include "model/host_list.h"

#include "base/testing.h"
#include "base/text.h"

namespace drover {
namespace {

TEST(HostList, ExpandsAndCompressesBack) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n1", "n1"},
      {"n[1-3,7],login", "n1 n2 n3 n7 login"},
      {"gpu[08-10]", "gpu08 gpu09 gpu10"},
      {"n[9-11]", "n9 n10 n11"},
      {"n[3,1]", "n3 n1"},
      {"127.0.0.[1-2]", "127.0.0.1 127.0.0.2"},
      {"a,a1,b[1,01]", "a a1 b1 b01"}};
  for (const auto& [list, names] : cases) {
    const auto hosts = must(expand_host_list(list));
    EXPECT_EQ(join(hosts, " "), names);
    EXPECT_EQ(compress_host_list(hosts), list);
  }
}

TEST(HostList, ExpandsSeveralRangesInOneName) {
  EXPECT_EQ(join(must(expand_host_list("r[1-2]n[1-2]-ib")), " "),
            "r1n1-ib r1n2-ib r2n1-ib r2n2-ib");
}

TEST(HostList, RefusesWhatIsMalformedOrVast) {
  for (const char* list :
       {"n[1-", "n]", "n[2-1]", "n[a]", "n[]", "n[1-999999999]", "[1-999][1-999]"}) {
    EXPECT_FALSE(expand_host_list(list)) << list;
  }
}

TEST(HostList, WritesRepeatedCountsOnce) {
  EXPECT_EQ(compress_counts({4, 4, 3}), "4(x2),3");
  EXPECT_THAT(must(expand_counts("4(x2),3")), testing::ElementsAre(4, 4, 3));
  EXPECT_FALSE(expand_counts("4(x)"));
}

}  // namespace
}  // namespace drover
