#include "os/cgroup_layout.h"

#include "base/testing.h"

namespace drover::os {
namespace {

TEST(OwnCgroups, UnderV2Alone) {
  const OwnCgroups own = parse_own_cgroups(
      "0::/system.slice/drover.service\n",
      "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n");

  EXPECT_EQ(own.v2, "/sys/fs/cgroup/system.slice/drover.service");
  EXPECT_TRUE(own.v1.empty());
}

TEST(OwnCgroups, UnderV1InAContainerThatSeesOnlyItsOwnBranch) {
  const OwnCgroups own = parse_own_cgroups(
      "4:cpu,cpuacct:/docker/ab/inner\n3:memory:/docker/abc\n2:cpuset:/docker/ab\n0::/\n",
      "1 0 0:1 /docker/ab /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "2 0 0:2 /docker/ab /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
      "3 0 0:3 /docker/ab /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n");

  EXPECT_EQ(own.v1.at("cpu"), "/sys/fs/cgroup/cpu,cpuacct/inner");
  EXPECT_EQ(own.v1.at("cpuset"), "/sys/fs/cgroup/cpuset");
  EXPECT_FALSE(own.v1.contains("memory"));
  EXPECT_EQ(own.v2, "");
}

}  // namespace
}  // namespace drover::os
