#include "control/pool_choice.h"

#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/reorganizing.h"
#include "model/site.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// A server with the pools `hpc` and `local`, on a cluster whose nodes have 32 CPUs and 8 GPUs.
class OnACluster : public testing::Test {
 protected:
  OnACluster() { configure(""); }

  /// `hpc` has more of that pool's keys, and `pools` more pools.
  void configure(const std::string& settings, const std::string& hpc = "",
                 const std::string& pools = "") {
    const Resources node{whole(8), whole(32), mebibytes(32LL * 1024)};
    const Site site{
        {{"main", true, {}, node}, {"short", false, {}, node}, {"big", false, {}, node}},
        {{"abc", {"ann"}}, {"r&d", {"ann"}}, {"theirs", {"bo"}}}};
    file = must(read_config(must(parse_yaml(
        formatted("pools: [{{name: hpc, engine: slurm, workDir: /a, {}}}, {{name: local}}, {}]\n{}",
                  hpc, pools, settings)))));
    config = with_site(file, std::make_shared<const Site>(site));
    organization = {};
    adopt_accounts(organization, config);
  }

  Result<Terms> submit(const std::string& fields, const std::optional<std::string>& kept_dir = {}) {
    spec = must(from_value<WorkloadSpec>(must(parse_yaml("{command: x, " + fields + '}'))));
    const auto capabilities_of = [](const std::string& pool) {
      if (pool == "local") return Capabilities{};
      return Capabilities{.gpu_fractions = false,
                          .unlike_roles = false,
                          .slurm_options = true,
                          .longest_grace_period = 30s};
    };
    Bounds bounds;
    if (kept_dir) bounds.kept = {.shared_dir = *kept_dir};
    return admit(spec, {"ann"}, config, organization, capabilities_of, bounds);
  }

  /// "queue pools partition", for a script with that --partition.
  std::string route_of(const std::string& partitions, const std::string& more = "") {
    const Terms terms = must(submit(formatted("queue: {}, batch: {{partition: '{}'}}, {}",
                                              split(partitions, ',')[0], partitions, more)));
    warnings = terms.warnings;
    return std::string(
        trim(formatted("{} {} {}", spec.queue, join(terms.pools, ","), terms.handover.partition)));
  }

  /// "project:account", for a script with that --account.
  std::string payer_of(const std::string& account, const std::string& project = "") {
    const Result<Terms> terms = submit(formatted("project: '{}', batch: {{account: '{}'}}",
                                                 project.empty() ? account : project, account));
    return terms ? spec.project + ':' + terms->handover.account : "refused";
  }

  void create(std::string_view yaml) {
    must(create_project(organization, must(parse_yaml(yaml)), config));
  }

  Config file;
  Config config;
  Organization organization;
  WorkloadSpec spec;
  std::vector<std::string> warnings;
};

TEST_F(OnACluster, PoolsAreListedWhenOneHasAWorkDir) {
  const Terms any = must(submit(""));
  EXPECT_THAT(any.pools, ElementsAre("hpc", "local"));
  EXPECT_EQ(any.handover.shared_dir, "/a");
  EXPECT_EQ(must(submit("pools: [local]")).handover.shared_dir, "");
}

TEST_F(OnACluster, APoolThatCannotRunItIsLeftOutUnlessItIsNamed) {
  const std::string unlike = "distributed: {roles: [{name: a}, {name: b, resources: {cpus: 2}}]}";
  for (const std::string& fields : {std::string("resources: {gpus: 0.5}"), unlike}) {
    const Terms terms = must(submit(fields));
    EXPECT_THAT(terms.pools, IsEmpty());
    EXPECT_EQ(terms.handover.shared_dir, "");
  }
  EXPECT_THAT(error_of(submit("resources: {gpus: 0.5}, pools: [local, hpc]")),
              StartsWith("resources.gpus: pool hpc, with the slurm engine, cannot share a GPU"));
  EXPECT_THAT(error_of(submit(unlike + ", queue: short")), StartsWith("distributed.roles: pool"));
  EXPECT_THAT(error_of(submit("queue: short, distributed: {roles: [{name: a, resources: {gpus: "
                              "0.5}}]}")),
              HasSubstr("cannot share a GPU"));
}

TEST_F(OnACluster, SettingsThatAPoolIgnoresAreReported) {
  EXPECT_THAT(error_of(submit("slurmOptions: [--qos=a], pools: [local]")),
              StartsWith("slurmOptions: pool local"));
  EXPECT_TRUE(submit("slurmOptions: [--qos=a], pools: [local], batch: {}"));
  EXPECT_THAT(must(submit("slurmOptions: [--qos=a]")).warnings, ElementsAre(HasSubstr("local")));
  EXPECT_THAT(must(submit("gracePeriod: 31s")).warnings, ElementsAre(HasSubstr("KillWait")));
  EXPECT_THAT(must(submit("gracePeriod: 30s")).warnings, IsEmpty());
}

TEST_F(OnACluster, AWorkloadKeepsToOneWorkDirAndExclusivePodsToOneKindOfPool) {
  configure("", "", "{name: other, engine: slurm, partition: big, workDir: /b}");
  EXPECT_THAT(must(submit("")).pools, ElementsAre("hpc", "local"));
  const Terms named = must(submit("pools: [local, other, hpc]"));
  EXPECT_THAT(named.pools, ElementsAre("local", "other"));
  EXPECT_THAT(named.warnings, ElementsAre(StartsWith("pools: hpc is left out")));

  const std::string exclusive = "resources: {exclusive: true}, distributed: {nodes: 2}";
  EXPECT_THAT(must(submit(exclusive)).pools, ElementsAre("hpc"));
  EXPECT_THAT(must(submit(exclusive + ", pools: [local, hpc]")).pools, ElementsAre("local"));
}

TEST_F(OnACluster, AnUpdateKeepsTheDirectoryOrIsRefused) {
  EXPECT_EQ(must(submit("pools: [local]", "/a")).handover.shared_dir, "/a");
  EXPECT_THAT(must(submit("", "/old")).pools, ElementsAre("local"));
  EXPECT_THAT(must(submit("", "")).pools, IsEmpty());
  EXPECT_THAT(error_of(submit("pools: [hpc]", "")), HasSubstr("hint: use `drover copy`"));
  EXPECT_THAT(error_of(submit("queue: short", "/old")), StartsWith("pools: an update cannot"));
}

TEST_F(OnACluster, AScriptGoesToItsPartitions) {
  EXPECT_EQ(route_of("short"), "short hpc short");
  EXPECT_EQ(route_of("short,main"), "short hpc short,main");
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(route_of("gone,big,main"), "big hpc big,main");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("not in gone")));
  EXPECT_THAT(error_of(submit("queue: gone")), HasSubstr("one of: default, big, main, short"));
}

TEST_F(OnACluster, APartitionsNameIsNoWayRoundItsQueue) {
  configure("queues: [{name: day, maxTime: 24h}, {name: dear, partition: big, priceFactor: 2}]");
  EXPECT_EQ(route_of("main"), "day hpc");
  EXPECT_EQ(route_of("big"), "dear hpc big");
  EXPECT_EQ(route_of("short,big,main"), "short hpc short");
  EXPECT_EQ(route_of("big,short"), "dear hpc big");
  EXPECT_THAT(error_of(submit("queue: big")), HasSubstr("use queue dear"));
}

TEST_F(OnACluster, AScriptsPartitionGivesWayToALocalPool) {
  EXPECT_EQ(route_of("main", "pools: [local]"), "default local");
  EXPECT_THAT(warnings, IsEmpty());

  configure("queues: [{name: day, maxTime: 24h}]", "mode: dedicated");
  EXPECT_EQ(route_of("main"), "day hpc");
  EXPECT_EQ(route_of("main", "pools: [local]"), "day local");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("goes to queue day")));
  EXPECT_THAT(error_of(submit("queue: short, batch: {partition: short}")),
              StartsWith("queue: there is no queue"));
}

TEST_F(OnACluster, AnUnknownSiteIsSaidToBeUnknown) {
  config = file;
  EXPECT_THAT(error_of(submit("queue: short")), HasSubstr("Slurm cannot be reached"));
  EXPECT_EQ(route_of("short", "pools: [local]"), "default local");
  EXPECT_THAT(must(submit("")).warnings, IsEmpty());
}

TEST_F(OnACluster, AScriptRunsUnderTheAccountOfTheProjectThatPays) {
  EXPECT_EQ(payer_of("abc"), "abc:abc");
  EXPECT_EQ(payer_of("ABC"), "abc:abc");
  EXPECT_EQ(payer_of("r&d"), "r-d:r&d");
  EXPECT_EQ(payer_of("theirs"), "refused");
  EXPECT_EQ(payer_of("THEIRS"), "refused");
  EXPECT_EQ(payer_of("unheard"), "default:unheard");
  EXPECT_EQ(payer_of("theirs", "default"), "default:");
  EXPECT_EQ(payer_of("THEIRS", "default"), "default:");
  EXPECT_EQ(payer_of("theirs ", "default"), "refused");
  EXPECT_EQ(payer_of("theirs", "abc"), "abc:abc");

  create("{name: vision, slurmAccount: abc, members: [ann]}");
  create("{name: plain, members: [ann]}");
  EXPECT_EQ(payer_of("abc"), "vision:abc");
  EXPECT_EQ(payer_of("plain"), "plain:");
  EXPECT_EQ(payer_of("unheard"), "refused");
  EXPECT_EQ(payer_of("unheard", "plain"), "plain:unheard");
}

TEST_F(OnACluster, LicencesThatAreNotCountedHereGoToSlurm) {
  configure("licenses: {fluent: 2}");
  EXPECT_THAT(must(submit("resources: {licenses: {fluent: 1, scratch: 2}}")).warnings,
              ElementsAre(HasSubstr("not held if it runs in pool local")));
  EXPECT_EQ(to_json(spec.resources.licenses), R"({"fluent":1})");
  EXPECT_THAT(spec.slurm_options, ElementsAre("--licenses=scratch:2"));

  must(submit("resources: {licenses: {scratch: 1}}, slurmOptions: ['--licenses=scratch:1,a@b']"));
  EXPECT_THAT(spec.slurm_options, ElementsAre("--licenses=a@b,scratch"));
  EXPECT_FALSE(submit("resources: {licenses: {scratch: 1}}, pools: [local]"));
}

TEST_F(OnACluster, AScriptsUnevenNodesCountAsTheLargest) {
  must(
      submit("queue: main, batch: {ntasks: 3}, resources: {cpus: 2}, distributed: {nodes: 2, "
             "roles: [{name: a, resources: {cpus: 2}}, {name: b, resources: {cpus: 1}}]}"));
  EXPECT_EQ(to_json(*spec.distributed), R"({"nodes":2})");
}

TEST_F(OnACluster, TasksThatNoNodeOfADedicatedPoolHoldsAreSpread) {
  const auto size_of = [&](const std::string& batch, const std::string& resources) {
    must(submit(formatted("batch: {{{}}}, resources: {{{}}}", batch, resources)));
    return formatted("{} x {}", spec.pod_count(), to_json(spec.resources));
  };
  EXPECT_EQ(size_of("ntasks: 40", "cpus: 40"), R"(1 x {"cpus":40})");

  configure("", "mode: dedicated");
  EXPECT_EQ(size_of("ntasks: 32", "cpus: 32"), R"(1 x {"cpus":32})");
  EXPECT_EQ(size_of("ntasks: 40, nodes: 1", "cpus: 40"), R"(1 x {"cpus":40})");
  EXPECT_EQ(size_of("ntasks: 2", "cpus: 80"), R"(1 x {"cpus":80})");
  EXPECT_EQ(size_of("ntasks: 41, gpusPerNode: 2", "cpus: 41, gpus: 2, memory: 4Gi"),
            R"(2 x {"gpus":2,"cpus":21,"memory":"4Gi"})");
  EXPECT_EQ(size_of("ntasks: 5, cpusPerTask: 12", "cpus: 60"), R"(3 x {"cpus":24})");
  EXPECT_EQ(size_of("ntasks: 16", "cpus: 16, gpus: 16"), R"(2 x {"gpus":8,"cpus":8})");
  EXPECT_EQ(size_of("ntasks: 4, memoryPerCpuMiB: 16384", "cpus: 4, memory: 64Gi"),
            R"(2 x {"cpus":2,"memory":"32Gi"})");
}

}  // namespace
}  // namespace drover::control
