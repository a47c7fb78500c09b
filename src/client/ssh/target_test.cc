#include "client/ssh/target.h"

#include "base/testing.h"

namespace drover::client::ssh {
namespace {

using testing::HasSubstr;

std::string parts_of(std::string_view url) {
  const SshTarget target = must(parse_target(url));
  return formatted("{}|{}|{}|{}", target.user, target.host, target.port, target.home);
}

TEST(SshTarget, OnlyTheHostIsNeeded) {
  EXPECT_EQ(parts_of("ssh://hpc/"), "|hpc||");
  EXPECT_EQ(parts_of("ssh://ann@login.hpc:2222/srv/a b@c:1"), "ann|login.hpc|2222|/srv/a b@c:1");
  EXPECT_EQ(parts_of("ssh://ann@example.org@hpc/~/drover"), "ann@example.org|hpc||~/drover");
  EXPECT_EQ(parts_of("ssh://[::1]"), "|::1||");
  EXPECT_EQ(parts_of("ssh://[::1]:22"), "|::1|22|");
}

TEST(SshTarget, NoNameCanPassForAnOptionOrACommand) {
  for (const char* url : {"ssh://", "ssh:///home", "ssh://-v", "ssh://ann@-v", "ssh://a b",
                          "ssh://a;b", "ssh://$(a)", "ssh://[-v]", "ssh://::1"}) {
    EXPECT_THAT(error_of(parse_target(url)), HasSubstr("no host's name")) << url;
  }
  for (const char* url : {"ssh://@hpc", "ssh://-v@hpc", "ssh://`a`@hpc"}) {
    EXPECT_THAT(error_of(parse_target(url)), HasSubstr("no user's name")) << url;
  }
  for (const char* url : {"ssh://hpc:", "ssh://hpc:0", "ssh://hpc:65536", "ssh://hpc:/home"}) {
    EXPECT_THAT(error_of(parse_target(url)), HasSubstr("the port must be")) << url;
  }
}

}  // namespace
}  // namespace drover::client::ssh
