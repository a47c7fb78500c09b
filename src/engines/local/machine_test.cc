#include "engines/local/machine.h"

#include "base/testing.h"

namespace drover::engines::local {
namespace {

TEST(Machine, DealsRealGpusOutInOrderThenPlaceholders) {
  const Machine machine{
      .cpus = whole(8),
      .gpus = {{.index = 0, .model = "H100"}, {.index = 2, .model = "H100"}},
      .cgroups = {fail(ErrorCode::Forbidden, "no"), fail(ErrorCode::Forbidden, "no"),
                  fail(ErrorCode::Forbidden, "no", "ask"), fail(ErrorCode::Forbidden, "no")}};
  const auto nodes =
      machine.divide({{.name = "a", .cpus = whole(2), .gpus = 1}, {.name = "b", .gpus = 2}}, {2});

  EXPECT_EQ(nodes.at(0).capacity(), (Resources{whole(1), whole(2)}));
  EXPECT_EQ(nodes.at(1).cpus, whole(8));
  EXPECT_EQ(nodes[1].gpus, (std::vector<Gpu>{{.index = 2, .model = "H100", .foreign_process = true},
                                             {.index = 3, .placeholder = true}}));
  EXPECT_EQ(nodes[1].limits.cpus, (Enforcement{false, "no; ask"}));
}

TEST(Machine, APoolsGpuMemoryHoldsForRealCardsAndPlaceholders) {
  const Machine machine{
      .gpus = {{.index = 0, .memory = mebibytes(80)}, {.index = 1, .memory = mebibytes(80)}}};
  const auto nodes = machine.divide(
      {{.name = "a", .gpus = 1}, {.name = "b", .gpus = 2, .gpu_memory = mebibytes(40)}}, {});

  EXPECT_EQ(nodes.at(0).gpus.at(0).memory, mebibytes(80));
  EXPECT_EQ(nodes.at(1).gpus.at(0).memory, mebibytes(40));
  EXPECT_EQ(nodes.at(1).gpus.at(1).memory, mebibytes(40));
}

}  // namespace
}  // namespace drover::engines::local
