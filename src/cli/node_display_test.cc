#include "cli/node_display.h"

#include "base/testing.h"
#include "base/text.h"

namespace drover::cli {
namespace {

TEST(PoolList, ALargeClusterTakesAScreen) {
  PoolReport pool{.name = "hpc", .engine = "slurm", .work_dir = "/shared"};
  pool.nodes.reserve(2000);
  for (int number = 1; number <= 2000; ++number) {
    NodeReport node{.name = formatted("n{}", number), .capacity = {whole(8), whole(64)}};
    node.gpus.resize(8);
    node.state = number % 2 == 0 ? "idle" : "mixed";
    if (number > 1950) {
      node.state = "down";
      node.outage = formatted("down: ticket {}", number);
    }
    pool.nodes.push_back(std::move(node));
  }

  testing::internal::CaptureStdout();
  must(print_pools({pool}));
  const std::string text = testing::internal::GetCapturedStdout();

  EXPECT_LT(std::ranges::count(text, '\n'), 24) << text;
  for (const char* part : {"975 nodes", "0/7800", "n[1951-2000]", "ticket 1951", "40 more"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " in\n" << text;
  }
}

}  // namespace
}  // namespace drover::cli
