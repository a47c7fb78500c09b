#include "model/queue_rules.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "model/queue_defaults.h"

namespace drover {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class QueueRules : public testing::Test {
 protected:
  void configure(std::string_view yaml) { config = must(read_config(must(parse_yaml(yaml)))); }

  Result<Terms> apply(const std::string& fields, const std::string& user = "ann") {
    spec = must(from_value<WorkloadSpec>(must(parse_yaml('{' + fields + '}'))));
    if (spec.project.empty()) spec.project = default_name;
    return apply_queue_rules(spec, user, config, Organization{});
  }

  std::string refused_field(const std::string& fields) {
    const Result<Terms> terms = apply(fields);
    return terms ? "none" : terms.error().field;
  }

  Config config;
  WorkloadSpec spec;
};

TEST_F(QueueRules, PriorityIsTheSpecsElseTheQueuesElseTheTypes) {
  configure("queues: [{name: a}, {name: b, priority: medium-high}]");
  EXPECT_EQ(must(apply("type: training")).priority, Priority::low);
  EXPECT_EQ(must(apply("type: training, queue: b")).priority, Priority::medium_high);
  EXPECT_EQ(must(apply("priority: low, queue: b")).priority, Priority::low);

  const Terms lowered = must(apply("priority: high, queue: b"));
  EXPECT_EQ(lowered.priority, Priority::medium_high);
  EXPECT_THAT(lowered.warnings,
              ElementsAre(StartsWith("priority: high is lowered to medium-high")));
}

TEST_F(QueueRules, NeitherALimitNorBurstingGetsPastAQueuesMaximum) {
  configure("queues: [{name: a, maxCpusPerGpu: 4, maxMemoryPerGpu: 8Gi, defaultCpusPerGpu: 3}]");
  EXPECT_EQ(refused_field("resources: {gpus: 1, cpuLimit: 5}"), "resources.cpuLimit");
  EXPECT_EQ(refused_field("resources: {gpus: 1, memoryLimit: 9Gi}"), "resources.memoryLimit");

  must(apply("resources: {gpus: 2, cpus: 1, memory: 1Gi, burstable: true}"));
  EXPECT_EQ(spec.resources.most_cpus(), whole(8));
  EXPECT_EQ(spec.resources.most_memory(), mebibytes(16LL * 1024));
  EXPECT_FALSE(without_queue_defaults(spec, config).resources.cpu_limit);

  must(apply("resources: {gpus: 1, cpuLimit: 2}"));
  EXPECT_EQ(spec.resources.cpus, whole(2));
}

TEST_F(QueueRules, ALongGracePeriodCannotPutOffAPreemptionOrAQueuesLimit) {
  configure("queues: [{name: free}, {name: day, maxTime: 24h}]");
  EXPECT_EQ(refused_field("gracePeriod: 1d"), "none");
  EXPECT_EQ(refused_field("gracePeriod: 10m, type: training"), "none");
  EXPECT_EQ(refused_field("gracePeriod: 11m, type: training"), "gracePeriod");
  EXPECT_EQ(refused_field("gracePeriod: 11m, queue: day"), "gracePeriod");
}

TEST_F(QueueRules, TheFirstRoutingRuleThatMatchesOverridesANamedQueue) {
  configure(R"(
queues: [{name: day}, {name: night, maxTime: 8h}, {name: weekend}]
routing: [{below: high, queue: weekend, projects: [p]}, {below: medium, queue: night}])");
  EXPECT_THAT(must(apply("type: training, queue: day")).warnings,
              ElementsAre(StartsWith("queue: it goes to night instead of day")));
  EXPECT_EQ(spec.queue, "night");
  must(apply("type: training, project: p"));
  EXPECT_EQ(spec.queue, "weekend");
  EXPECT_THAT(must(apply("type: training, priority: medium")).warnings, IsEmpty());
  EXPECT_EQ(spec.queue, "day");
  EXPECT_THAT(error_of(apply("priority: low, timeLimit: 9h")),
              HasSubstr("hint: shorten the time limit; all work below priority medium goes to"));
}

TEST_F(QueueRules, ALongLimitIsRefusedWithTheTightestQueueThatWouldTakeIt) {
  configure(R"(queues:
- {name: gp1d, maxTime: 24h}
- {name: closed, maxTime: 36h, users: [bob]}
- {name: gp4d, maxTime: 96h}
- {name: gp2d, maxTime: 48h})");
  EXPECT_EQ(error_of(apply("timeLimit: 36h, batch: {}")),
            "timeLimit: 36h is over the 24h limit of queue gp1d\n"
            "  hint: use --partition=gp2d (48h), or shorten --time");
  EXPECT_EQ(apply("timeLimit: 97h").error().hint, "shorten the time limit");
  EXPECT_EQ(refused_field("timeLimit: 24h"), "none");
  must(apply(""));
  EXPECT_EQ(spec.time_limit, 24h);
}

TEST_F(QueueRules, GpusCpusAndMemoryAreBounded) {
  configure(
      "queues: [{name: a, maxGpusPerUser: 8, maxCpusPerGpu: 4, maxMemoryPerGpu: 90Gi},"
      " {name: b, minGpus: 1}]");
  for (const auto& [fields, field] : std::vector<std::pair<std::string, std::string>>{
           {"resources: {gpus: 8, cpus: 32, memory: 720Gi}", "none"},
           {"resources: {gpus: 9}", "resources.gpus"},
           {"resources: {gpus: 5}, distributed: {nodes: 2}", "resources.gpus"},
           {"resources: {gpus: 16, gpuFraction: 0.5}", "none"},
           {"resources: {gpus: 2, cpus: 9}", "resources.cpus"},
           {"resources: {gpus: 0.5, cpus: 2.1}", "resources.cpus"},
           {"resources: {gpus: 0.5, memory: 46Gi}", "resources.memory"},
           {"resources: {gpus: 0.1}", "none"},
           {"resources: {gpus: 0.1, cpus: 1}", "none"},
           {"resources: {cpus: 64}", "none"},
           {"resources: {gpus: 1, cpus: 36, exclusive: true}", "none"},
           {"resources: {gpuMemory: 1Gi, cpus: 4}", "none"},
           {"resources: {gpuMemory: 1Gi, cpus: 5}", "resources.cpus"},
           {"queue: b", "resources.gpus"},
           {"queue: b, resources: {gpus: 0.5}", "resources.gpus"},
           {"queue: b, resources: {gpuMemory: 1Gi}", "resources.gpus"},
           {"queue: b, resources: {gpus: 1}", "none"}}) {
    EXPECT_EQ(refused_field(fields), field) << fields;
  }
}

TEST_F(QueueRules, DefaultsFollowTheGpusAndCanBeTakenOutAgain) {
  configure(R"(
pools: [{name: p, gpuMemory: 32Gi}]
queues: [{name: a, maxTime: 1h, defaultCpusPerGpu: 4, defaultMemoryPerGpu: 90Gi}])");
  const auto filled = [&](const std::string& resources) {
    must(apply("resources: {" + resources + "}"));
    return to_json(spec.resources);
  };
  EXPECT_EQ(filled(""), "{}");
  EXPECT_EQ(filled("gpus: 1, exclusive: true"), R"({"gpus":1,"exclusive":true})");
  EXPECT_EQ(filled("gpuMemory: 8Gi"), R"({"cpus":1,"memory":"23040Mi","gpuMemory":"8Gi"})");
  EXPECT_EQ(filled("gpus: 2, cpus: 3"), R"({"gpus":2,"cpus":3,"memory":"180Gi"})");

  const WorkloadSpec bare = without_queue_defaults(spec, config);
  EXPECT_EQ(to_json(bare.resources), R"({"gpus":2,"cpus":3})");
  EXPECT_FALSE(bare.time_limit);
}

TEST_F(QueueRules, AQueueMayBeForSomeUsersAndProjects) {
  configure("queues: [{name: a, users: [bob], projects: [p]}, {name: b}]");
  EXPECT_TRUE(apply("", "bob"));
  EXPECT_TRUE(apply("project: p"));
  const Error error = apply("").error();
  EXPECT_EQ(error.code, ErrorCode::Forbidden);
  EXPECT_THAT(error.hint, StartsWith("use --queue b, or"));
}

TEST_F(QueueRules, WorkStaysInItsQueuesPools) {
  configure("pools: [{name: x}, {name: y}, {name: z}]\nqueues: [{name: a, pools: [z, y]}]");
  EXPECT_THAT(must(apply("")).pools, ElementsAre("z", "y"));
  EXPECT_THAT(spec.pools, IsEmpty());
  EXPECT_THAT(must(apply("pools: [y, y]")).pools, ElementsAre("y"));
  EXPECT_THAT(error_of(apply("pools: [x]")), StartsWith("pools: queue a does not reach pool x"));
}

TEST_F(QueueRules, AQueueThatRequeuesTakesOnlyPreemptibleWork) {
  configure(
      "queues: [{name: a, window: '22:00-06:00', atWindowEnd: requeue},"
      " {name: b, days: [sat-sun], atWindowEnd: requeue}]");
  EXPECT_TRUE(must(apply("")).preemptible);
  EXPECT_EQ(refused_field("preemptible: false"), "preemptible");
  EXPECT_THAT(must(apply("timeLimit: 8h")).warnings, IsEmpty());
  EXPECT_THAT(must(apply("timeLimit: 9h")).warnings, ElementsAre(HasSubstr("longer than the 8h")));
  EXPECT_THAT(must(apply("timeLimit: 3d, queue: b")).warnings, ElementsAre(HasSubstr("the 48h")));
}

TEST_F(QueueRules, LicencesMustExist) {
  configure("licenses: {fluent: 2}");
  EXPECT_EQ(refused_field("resources: {licenses: {fluent: 2}}"), "none");
  EXPECT_EQ(refused_field("resources: {licenses: {fluent: 3}}"), "resources.licenses.fluent");
  EXPECT_THAT(error_of(apply("resources: {licenses: {fluint: 1}}")), HasSubstr("mean fluent?"));
}

}  // namespace
}  // namespace drover
