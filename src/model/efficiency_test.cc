#include "model/efficiency.h"

#include "base/mapping.h"
#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// A workload whose attempts are given in the product's own words.
class Story {
 public:
  explicit Story(const std::string& fields)
      : spec_(must(from_value<WorkloadSpec>(must(parse_yaml("{command: x, " + fields + "}"))))) {
    workload.phase = Phase::Completed;
  }

  /// Each text is what one pod used, or is empty if it was not measured.
  Run& ran(Duration length, const std::vector<std::string>& pods, std::optional<Reason> end = {}) {
    Run& run = attempts.runs.emplace_back();
    run.revision = workload.revision;
    run.phase = !end ? Phase::Completed : end == Reason::Cancelled ? Phase::Stopped : Phase::Failed;
    run.reason = end;
    run.started_at = TimePoint();
    run.finished_at = TimePoint(length);
    for (const Member& member : members_of(spec_)) {
      const std::string& text = pods.at(run.pods.size());
      PodRecord& pod = run.pods.emplace_back();
      pod.role = member.role;
      pod.resources = member.resources.counted();
      if (text.empty()) continue;
      const std::string yaml = formatted("{{seconds: {}, {}}}", length / 1s, text);
      pod.used = must(from_value<Consumption>(must(parse_yaml(yaml))));
    }
    return run;
  }

  [[nodiscard]] EfficiencyReport report() const {
    return assess_efficiency(workload, spec_, attempts);
  }
  [[nodiscard]] std::string advice() const { return summary_of_advice(report()); }

  Workload workload;
  Attempts attempts;

 private:
  WorkloadSpec spec_;
};

constexpr auto roomy = "resources: {cpus: 8, memory: 64Gi}, timeLimit: 24h";
const std::string modest = "cpuSeconds: 3560, peakCpus: 1.04, peakMemory: 3Gi";

std::string advice_after(const std::string& fields, const std::string& used,
                         std::optional<Reason> end = {}, Duration length = 1h) {
  Story story(fields);
  story.ran(length, {used}, end);
  return story.advice();
}

std::string on_gpus(int used, int percent, std::string_view memory) {
  return formatted("gpusUsed: {}, gpuUtilization: {}, peakGpuMemory: {}, gpuMemory: 80Gi", used,
                   percent, memory);
}

TEST(Efficiency, ComparesWhatWasAskedWithWhatWasUsed) {
  Story story("resources: {cpus: 8, memory: 64Gi, gpus: 2}");
  story.ran(1h, {modest + ", gpuJoules: 500, " + on_gpus(2, 75, "60Gi")}, Reason::NonZeroExit);
  story.ran(1h, {modest + ", gpuJoules: 700, " + on_gpus(2, 25, "20Gi")});

  const EfficiencyReport report = story.report();

  EXPECT_EQ(summary_of_use(report),
            "0.99 of 8 CPUs, 3Gi of 64Gi memory, 1 of 2 GPUs, 60Gi of 80Gi GPU memory");
  EXPECT_EQ(report.resources.at(2).percent, 50);
  EXPECT_EQ(report.gpu_energy.joules, 1200);
  EXPECT_EQ(report.cpu_energy.joules, std::nullopt);
}

TEST(Advice, ShrinksWithHeadroomAndLeavesWhatFits) {
  EXPECT_EQ(advice_after(roomy, modest), "--cpus 1 --memory 4Gi --time-limit 2h");
  EXPECT_EQ(advice_after("resources: {cpus: 1, memory: 4Gi}, timeLimit: 2h", modest), "");
  EXPECT_EQ(advice_after("resources: {cpus: 8}", "cpuSeconds: 7200, peakCpus: 8"), "--cpus 4");
}

TEST(Advice, GrowsWhatWasNearlyUsedUpOrWasNotAskedFor) {
  EXPECT_EQ(advice_after("resources: {memory: 3200Mi}, timeLimit: 62m", modest),
            "--memory 4Gi --time-limit 2h");
  EXPECT_EQ(advice_after("name: a", "cpuSeconds: 14000, peakCpus: 4, peakMemory: 3Gi"),
            "--cpus 4 --memory 4Gi");
}

TEST(Advice, OnlyGrowsAfterAShortage) {
  EXPECT_EQ(advice_after(roomy, modest, Reason::OutOfMemory), "--memory 128Gi");
  EXPECT_EQ(advice_after(roomy, "", Reason::TimeLimit), "--time-limit 2d");
  EXPECT_EQ(advice_after("resources: {memory: 1Gi, memoryLimit: 2Gi}", "", Reason::OutOfMemory, 1s),
            "--memory 4Gi --memory-limit 4Gi");

  const std::string greedy = on_gpus(1, 5, "21Gi");
  const auto after_excess = [&](const std::string& asked) {
    return advice_after("resources: {" + asked + "}", greedy, Reason::OutOfGpuMemory);
  };
  EXPECT_EQ(after_excess("gpus: 0.25"), "--gpus 0.5");
  EXPECT_EQ(after_excess("gpus: 2, gpuFraction: 0.05"), "--gpu-fraction 0.35");
  EXPECT_EQ(after_excess("gpuMemory: 20Gi"), "--gpu-memory 40Gi");

  Story retried(roomy);
  retried.ran(1h, {modest}, Reason::OutOfMemory);
  retried.ran(1h, {modest});
  EXPECT_EQ(retried.advice(), "--memory 128Gi");
}

TEST(Advice, IsNoneFromARunThatCannotTell) {
  EXPECT_EQ(advice_after(roomy, modest, Reason::NonZeroExit), "");
  EXPECT_EQ(advice_after(roomy, modest, Reason::Cancelled), "");
  EXPECT_EQ(advice_after(roomy, modest, {}, 9s), "");
  EXPECT_EQ(advice_after(formatted("type: workspace, {}", roomy), modest, Reason::Cancelled),
            "--cpus 1 --memory 4Gi");

  Story gang("resources: {cpus: 8, memory: 64Gi}, distributed: {nodes: 2}");
  gang.ran(1h, {modest, ""});
  EXPECT_EQ(gang.advice(), "");
  EXPECT_THAT(gang.report().notes, Contains(HasSubstr("were not measured")));
}

TEST(Advice, GivesBackIdleGpusAndSharesOneThatHasRoom) {
  EXPECT_EQ(advice_after("resources: {gpus: 4}", on_gpus(1, 24, "70Gi")), "--gpus 1");
  EXPECT_EQ(advice_after("resources: {gpus: 1}", on_gpus(1, 10, "6Gi")), "--gpu-memory 8Gi");
  EXPECT_EQ(advice_after("resources: {gpus: 1}", on_gpus(1, 90, "6Gi")), "");
  EXPECT_EQ(advice_after("resources: {gpus: 4}", "peakMemory: 1Mi"), "");
}

TEST(Advice, CountsTheTimeOfAttemptsThatALaterOneWentOnFrom) {
  Story story("timeLimit: 24h");
  story.ran(3h, {""}, Reason::Cancelled);
  story.ran(1h, {""});

  EXPECT_EQ(story.advice(), "--time-limit 8h");
}

TEST(Advice, IsForEachRoleThatHasARequestOfItsOwn) {
  Story story(
      "resources: {cpus: 8}, distributed: {roles: [{name: a}, "
      "{name: b, replicas: 2, resources: {memory: 64Gi}}]}");
  auto& run = story.ran(1h, {"cpuSeconds: 1, peakCpus: 1", "peakMemory: 1Gi", "peakMemory: 3Gi"});
  EXPECT_EQ(story.advice(), "--cpus 1; distributed.roles[1].resources.memory: 4Gi");

  run.reason = Reason::OutOfMemory;
  run.pods[2].failed_first = true;
  EXPECT_EQ(story.advice(), "distributed.roles[1].resources.memory: 128Gi");
}

TEST(Advice, OnAnArrayWaitsForItsEndAndHeedsRunsThatWereNotRead) {
  Story story(roomy);
  story.workload.array = must(Array::parse("1-1000000"));
  story.attempts.is_partial = true;
  story.ran(1h, {modest});
  story.workload.phase = Phase::Running;
  EXPECT_EQ(story.advice(), "");

  story.workload.setbacks = {{.reason = Reason::OutOfMemory, .count = 1}};
  EXPECT_EQ(story.advice(), "--memory 128Gi");
}

}  // namespace
}  // namespace drover
