#include "model/config.h"

#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

using testing::StartsWith;

Result<Config> read(std::string_view yaml) {
  return read_config(TRY(parse_yaml(yaml)));
}

TEST(Config, AnEmptyFileGivesOnePoolAndOneQueue) {
  const Config config = must(read("# nothing\n"));
  EXPECT_EQ(config.pools.at(0).name, "default");
  EXPECT_EQ(config.queues.at(0).name, "default");
  EXPECT_EQ(config.retention.deleted, std::chrono::days(14));
}

TEST(Config, ErrorsNameTheLineAndTheKey) {
  EXPECT_THAT(error_of(read("pools:\n- name: a\n- name: a\n")),
              StartsWith("line 3: pools[1].name: \"a\" is used twice"));
  EXPECT_THAT(error_of(read("pools:\n- name: a\n  gpus: -1\n")),
              StartsWith("line 3: pools[0].gpus"));
  EXPECT_THAT(error_of(read("pools: [{name: a, engine: nomad}]")),
              StartsWith("line 1: pools[0].engine"));
  EXPECT_THAT(error_of(read("queues: []")), StartsWith("line 1: queues: the list is empty"));
  EXPECT_EQ(error_of(read("\nlimits: {logsize: 1Gi}")),
            "line 2: limits.logsize: unknown field\n  hint: did you mean logSize?");
}

TEST(Config, AKubernetesPoolThatMakesNoSenseIsRefusedAtItsKey) {
  const std::string pool = "pools:\n- name: a\n  engine: kubernetes\n  ";
  EXPECT_FALSE(
      must(read(pool + "nodeSelector: {nvidia.com/gpu.product: H100}")).pools[0].is_shared());
  for (const auto& [line, key] : std::vector<std::pair<std::string, std::string>>{
           {"gpus: 8", "gpus"},
           {"partition: main", "partition"},
           {"workDir: /shared", "workDir"},
           {"containerRuntime: podman", "containerRuntime"},
           {"nodeSelector: {gpu: a b}", "nodeSelector"},
           {"helperImage: ./busybox.sif", "helperImage"},
           {"podTemplate: {tolerations: []}", "podTemplate.tolerations"},
           {"podTemplate: {metadata: {name: a}}", "podTemplate.metadata.name"},
           {"podTemplate: {spec: {nodeName: a}}", "podTemplate.spec.nodeName"},
           {"podTemplate: {spec: {containers: [{env: []}]}}", "podTemplate.spec.containers"},
           {"gpuResource: memory", "gpuResource"},
           {"namespacePrefix: ''", "namespacePrefix"},
           {"namespacePrefix: kube-", "namespacePrefix"},
           {"namespacePrefix: Lab-", "namespacePrefix"},
           {"storageClass: Fast", "storageClass"},
           {"sharedStorage: true", "sharedStorage"},
           {"startTimeout: 0s", "startTimeout"}}) {
    EXPECT_THAT(error_of(read(pool + line)), StartsWith("line 4: pools[0]." + key + ": "));
  }
  EXPECT_THAT(error_of(read(pool + "namespacePrefix: drover-b-\n- {name: b, engine: kubernetes}")),
              StartsWith("line 4: pools[0].namespacePrefix: "));
  EXPECT_THAT(error_of(read("pools: [{name: a, engine: slurm, podTemplate: {spec: {}}}]")),
              StartsWith("line 1: pools[0].podTemplate: it is for a Kubernetes pool"));
}

TEST(Config, AQueueThatMakesNoSenseIsRefusedAtItsKey) {
  for (const auto& [line, key] : std::vector<std::pair<std::string, std::string>>{
           {"pools: [default, gone]", "pools[1]"},
           {"users: [ann, ann]", "users[1]"},
           {"projects: ['a, b']", "projects[0]"},
           {"maxTime: 0s", "maxTime"},
           {"maxJobsPerUser: 0", "maxJobsPerUser"},
           {"maxJobsPerUser: -1", "maxJobsPerUser"},
           {"maxGpusPerUser: 0", "maxGpusPerUser"},
           {"minGpus: -1", "minGpus"},
           {"maxCpusPerGpu: 0", "maxCpusPerGpu"},
           {"maxMemoryPerGpu: 1Ki", "maxMemoryPerGpu"},
           {"defaultCpusPerGpu: 0", "defaultCpusPerGpu"},
           {"defaultMemoryPerGpu: 0Gi", "defaultMemoryPerGpu"},
           {"minGpus: 2\n  maxGpusPerUser: 1", "minGpus"},
           {"defaultCpusPerGpu: 5\n  maxCpusPerGpu: 4", "defaultCpusPerGpu"},
           {"defaultMemoryPerGpu: 1Gi\n  maxMemoryPerGpu: 1G", "defaultMemoryPerGpu"},
           {"window: 22-06", "window"},
           {"days: [mon, someday]", "days[1]"},
           {"timeZone: Asia/Taipai\n  days: [mon]", "timeZone"},
           {"timeZone: UTC", "timeZone"},
           {"atWindowEnd: requeue", "atWindowEnd"},
           {"atWindowEnd: requeue\n  window: 00:00-24:00", "atWindowEnd"},
           {"atWindowEnd: kill", "atWindowEnd"}}) {
    EXPECT_THAT(error_of(read("queues:\n- name: a\n  " + line)),
                StartsWith("line 3: queues[0]." + key + ": "));
  }
}

TEST(Config, RoutingLicencesAndSharingAreChecked) {
  for (const auto& [yaml, field] : std::vector<std::pair<std::string, std::string>>{
           {"routing: [{queue: default}]", "routing[0].below"},
           {"routing: [{below: very-low, queue: default}]", "routing[0].below"},
           {"routing: [{below: low}]", "routing[0].queue"},
           {"routing: [{below: low, queue: night}]", "routing[0].queue"},
           {"licenses: {fluent: 0}", "licenses.fluent"},
           {"licenses: {fluent: 9223372036854775807}", "licenses.fluent"},
           {"licenses: {'a:b': 1}", "licenses.a:b"},
           {"scheduling: {halfLife: 0s}", "scheduling.halfLife"},
           {"pools: [{name: a, gpuMemory: 0Gi}]", "pools[0].gpuMemory"},
           {"pools: [{name: a, minRunTime: -1s}]", "pools[0].minRunTime"}}) {
    EXPECT_THAT(error_of(read("\n" + yaml)), StartsWith("line 2: " + field + ": "));
  }
}

TEST(Config, ASlurmPoolIsSharedUnlessItSaysOtherwise) {
  const Config config = must(read(R"(
pools:
- {name: a, engine: slurm, workDir: /shared/my drover//}
- {name: b, engine: slurm, partition: gpu, mode: dedicated}
- {name: c, mode: dedicated}
queues: [{name: x, pools: [a, c], partition: short}, {name: y, partition: gpu}]
slurm: {pollInterval: 100ms, commandDir: /opt/slurm/bin})"));
  EXPECT_TRUE(config.pools[0].is_shared());
  EXPECT_EQ(config.pools[0].work_dir, "/shared/my drover");
  EXPECT_FALSE(config.pools[1].is_shared());
}

TEST(Config, AKeyThatMakesNoSenseForAPoolsEngineIsRefused) {
  for (const auto& [keys, key] : std::vector<std::pair<std::string, std::string>>{
           {"partition: main", "partition"},
           {"workDir: /shared", "workDir"},
           {"mode: shared", "mode"},
           {"engine: slurm, cpus: 4", "cpus"},
           {"engine: slurm, memory: 4Gi", "memory"},
           {"engine: slurm, gpus: 0", "gpus"},
           {"engine: slurm, partition: 'a,b'", "partition"},
           {"engine: slurm, partition: 'main*'", "partition"},
           {"engine: slurm, workDir: shared", "workDir"},
           {"engine: slurm, workDir: //", "workDir"},
           {"engine: slurm, workDir: /a/../b", "workDir"},
           {"engine: slurm, workDir: '/a/%j'", "workDir"},
           {"engine: slurm, workDir: '/a:b'", "workDir"},
           {"engine: slurm, workDir: '/a,b'", "workDir"},
           {R"(engine: slurm, workDir: '/a\b')", "workDir"},
           {R"(engine: slurm, workDir: "/a\nb")", "workDir"}}) {
    EXPECT_THAT(error_of(read("pools: [{name: a, " + keys + "}]")),
                StartsWith("line 1: pools[0]." + key + ": "));
  }
}

TEST(Config, AQueuesPartitionMustBeOneThatItsPoolsCanUse) {
  for (const std::string pool :
       {"", "engine: slurm, mode: dedicated", "engine: slurm, mode: dedicated, partition: main"}) {
    EXPECT_THAT(
        error_of(read("pools: [{name: a, " + pool + "}]\nqueues: [{name: q, partition: short}]")),
        StartsWith("line 2: queues[0].partition: "));
  }
}

TEST(Config, TheClustersSettingsHaveRanges) {
  for (const std::string setting : {"commandDir: bin", "pollInterval: 99ms", "pollInterval: 2h",
                                    "commandTimeout: 0s", "maxPendingPerUser: 0"}) {
    EXPECT_THAT(error_of(read("slurm: {" + setting + "}")),
                StartsWith("line 1: slurm." + setting.substr(0, setting.find(' '))));
  }
}

}  // namespace
}  // namespace drover
