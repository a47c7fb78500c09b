#include "base/testing.h"
#include "base/text.h"
#include "runner/sampling/gpu_choice.h"
#include "runner/sampling/gpu_tally.h"

namespace drover::runner::sampling {
namespace {

/// "INDEX=UUID ...", and then the problem. The cards that NVML shows have one letter for a UUID.
std::string chosen(int count, const std::vector<std::string>& environment, std::string_view shown) {
  std::vector<ListedGpu> listed;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (shown[i] != '-') listed.push_back({static_cast<int>(i), std::string(1, shown[i])});
  }
  const GpuChoice choice = choose_gpus({.gpu_count = count}, environment, listed);
  std::string text;
  for (const HeldGpu& gpu : choice.held) text += formatted("{}={} ", gpu.index, gpu.uuid);
  return text + choice.problem;
}

TEST(GpuChoice, OnSlurmCardsKeepTheNodesNumbersWhetherOrNotOthersAreHidden) {
  const std::vector<std::string> renumbered{"SLURM_JOB_GPUS=2,3", "CUDA_VISIBLE_DEVICES=0,1"};
  EXPECT_EQ(chosen(2, renumbered, "cd"), "2=c 3=d ");
  EXPECT_EQ(chosen(2, renumbered, "--cd"), "2=c 3=d ");
  EXPECT_EQ(chosen(2, {"SLURM_JOB_GPUS=2,3", "CUDA_VISIBLE_DEVICES=2,3"}, "abcd"), "2=c 3=d ");
  EXPECT_EQ(chosen(1, {"SLURM_JOB_GPUS=2,3", "SLURM_STEP_GPUS=3", "CUDA_VISIBLE_DEVICES=1"}, "cd"),
            "3=d ");
  EXPECT_EQ(chosen(2, renumbered, ""), "2= 3= NVML shows 0 of its 2 GPUs.");
}

TEST(GpuChoice, AContainerThatSeesMoreThanItHoldsTakesOnlyThoseThatAreNamed) {
  EXPECT_EQ(chosen(2, {}, "fg"), "0=f 1=g ");
  EXPECT_EQ(chosen(1, {"NVIDIA_VISIBLE_DEVICES=c"}, "abcd"), "2=c ");
  EXPECT_EQ(chosen(1, {"NVIDIA_VISIBLE_DEVICES=all"}, "abcd"),
            "NVML shows 4 cards, and nothing says which are its own.");
  EXPECT_EQ(chosen(1, {"CUDA_VISIBLE_DEVICES=MIG-1"}, "a"),
            "It has an instance of MIG, which is not measured.");
}

GpuReading reading_of(std::string_view lines) {
  GpuReading reading;
  for (const std::string_view line : split(lines, ';')) {
    const std::string_view word = split(line, ' ').front();
    EXPECT_TRUE(reading.read(word, trim(line.substr(word.size())))) << line;
  }
  return reading;
}

/// "MEMORY UTILIZATION" on a card that is 90% busy. Pids under 10 are the pod's, and 99 is unknown.
std::string own_part(const std::string& processes) {
  GpuReading reading = reading_of("figure utilization 90000;memory 900 1000;" + processes);
  keep_own_part(reading, [](pid_t pid) {
    if (pid == 99) return Owner::unknown;
    return pid < 10 ? Owner::pod : Owner::another;
  });
  EXPECT_EQ(reading.lacks.contains("gpu"), !reading.figures.memory_used);
  return formatted("{} {}", reading.figures.memory_used.value_or(Bytes{-1}).count,
                   reading.figures.utilization.value_or(-1));
}

TEST(SharedCard, CountsEachOwnProcessOnce) {
  EXPECT_EQ(own_part("holders 1 100 2 50 20 700 1 100;workers 1 10 1 30 2 5 20 60"), "150 25");
  EXPECT_EQ(own_part("holders 1 100 20 700;workers 20 90"), "100 0");
  EXPECT_EQ(own_part("holders 20 700"), "0 0");
}

TEST(SharedCard, NeverLooksIdleOrEmptyForWantOfKnowing) {
  EXPECT_EQ(own_part("holders 1 100"), "100 90");
  EXPECT_EQ(own_part("holders 1 100;workers 99 90"), "100 90");
  EXPECT_EQ(own_part("holders 99 700;workers 99 90"), "-1 90");
  EXPECT_EQ(own_part("holders"), "-1 90");
  EXPECT_EQ(own_part("holders 1 -1"), "-1 90");
}

TEST(GpuTally, WeighsByTimeAndTakesEnergyFromTheCounterWhereItCan) {
  GpuTally tally;
  tally.add(reading_of("figure utilization 100000;figure watts 10000;energy 5000;memory 9 10"), 1);
  tally.add(reading_of("figure utilization 0;figure watts 10000;energy 105000;memory 2 10"), 3);
  EXPECT_EQ(tally.take_means().utilization, 25);
  EXPECT_EQ(tally.take_means().utilization, 0);
  EXPECT_EQ(tally.joules(), 110);

  // The driver was loaded again.
  tally.add(reading_of("figure utilization 50000;figure watts 20000;energy 7"), 1);
  EXPECT_EQ(tally.joules(), 130);
  EXPECT_EQ(tally.mean_utilization(), 30);
  EXPECT_EQ(tally.peak_memory(), Bytes{9});
  EXPECT_EQ(tally.take_means().sm_activity, std::nullopt);
}

}  // namespace
}  // namespace drover::runner::sampling
