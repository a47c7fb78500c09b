#include "engines/slurm/job_exec.h"

#include "base/testing.h"

namespace drover::engines::slurm {
namespace {

TEST(ExecStep, AsksForTheGpusThatTheJobHasOnItsNode) {
  const std::string details =
      "JobId=7 JobName=a\n"
      "   NumNodes=4 NumCPUs=8\n"
      "     Nodes=n[1-2] CPU_IDs=0-1 Mem=512 GRES=gpu:a100:2(IDX:0,3),gpu:t4:1(IDX:4),mps:50\n"
      "     Nodes=n3 CPU_IDs=0 Mem=256 GRES=\n";

  EXPECT_EQ(option_for_gpus(details, "n2"), "--gpus=3");
  EXPECT_EQ(option_for_gpus(details, "n3"), "--gpus=0");
  EXPECT_EQ(option_for_gpus(details, "n4"), std::nullopt);
}

}  // namespace
}  // namespace drover::engines::slurm
