#include "engines/kubernetes/survey.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "engines/kubernetes/node_rules.h"

namespace drover::engines::kubernetes {
namespace {

using testing::HasSubstr;

Value object_in(std::string_view usual, std::string_view changes) {
  Value object = must(parse_yaml(usual));
  merge_patch(object, must(parse_yaml(changes)));
  resolve_scalars(object);
  return object;
}

Value a_node(std::string_view changes = "{}") {
  return object_in(R"(
metadata: {name: n1, labels: {nvidia.com/gpu.product: H100, nvidia.com/gpu.memory: "81559"}}
status:
  allocatable: {cpu: 63500m, memory: 1048576Ki, nvidia.com/gpu: "8", pods: "3"}
  conditions: [{type: Ready, status: "True"}])",
                   changes);
}

Value a_pod(std::string_view changes) {
  return object_in(R"(
metadata: {uid: u1}
spec: {nodeName: n1, containers: [{resources: {requests: {cpu: "1", nvidia.com/gpu: "2"}}}]})",
                   changes);
}

std::vector<PoolConfig> pools_in(std::string_view text) {
  auto pools = must(from_value<std::vector<PoolConfig>>(must(parse_yaml(text))));
  for (PoolConfig& pool : pools) pool.engine = EngineKind::kubernetes;
  return pools;
}

std::vector<Node> nodes_of(const Value& node, std::string_view pools = "[{name: k}]") {
  Survey survey("me");
  survey.take_node(node, false);
  return survey.nodes(pools_in(pools));
}

TEST(KubernetesSurvey, ANodeHasWhatIsAllocatable) {
  const Node node = nodes_of(a_node()).at(0);
  EXPECT_EQ(node.capacity(), (Resources{whole(8), {63'500}, mebibytes(1024)}));
  EXPECT_EQ(node.gpus[7], (Gpu{.index = 7, .model = "H100", .memory = mebibytes(81'559)}));
  EXPECT_TRUE(node.picks_gpus && node.mixes_roles && node.outage.empty());

  const Node other = nodes_of(a_node("status: {allocatable: {amd.com/gpu: 1}}"),
                              "[{name: k, gpuResource: amd.com/gpu, gpuModel: MI300}]")
                         .at(0);
  EXPECT_EQ(other.gpus, (std::vector<Gpu>{{.model = "MI300"}}));
}

TEST(KubernetesSurvey, ANodeIsInTheFirstPoolWhosePodsMayGoThere) {
  const auto pools = R"(
- {name: a, nodeSelector: {zone: a}}
- name: b
  podTemplate: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a, b]}]}]}}}}})";
  EXPECT_EQ(nodes_of(a_node("metadata: {labels: {zone: a}}"), pools).at(0).pool, "a");
  EXPECT_EQ(nodes_of(a_node("metadata: {labels: {zone: b}}"), pools).at(0).pool, "b");
  EXPECT_TRUE(nodes_of(a_node(), pools).empty());
  EXPECT_TRUE(nodes_of(a_node("metadata: {labels: {kubernetes.io/os: windows}}")).empty());
}

TEST(KubernetesSurvey, ANodeThatTakesNoPodsSaysWhy) {
  const auto outage_of = [](std::string_view changes) {
    return nodes_of(a_node(changes),
                    "[{name: k, podTemplate: {spec: {tolerations: "
                    "[{key: gpu, operator: Exists}, {key: team, value: ml}]}}}]")
        .at(0)
        .outage;
  };
  EXPECT_EQ(outage_of("spec: {unschedulable: true}"), "cordoned");
  EXPECT_EQ(outage_of("status: {conditions: [{type: Ready, status: Unknown, message: silent}]}"),
            "not ready: silent");
  EXPECT_EQ(outage_of("status: {conditions: [{type: Ready, status: 'True'}, "
                      "{type: DiskPressure, status: 'True'}]}"),
            "unhealthy: DiskPressure");
  EXPECT_THAT(outage_of("spec: {taints: [{key: team, value: web, effect: NoExecute}]}"),
              HasSubstr("does not tolerate team=web:NoExecute"));
  EXPECT_EQ(outage_of("spec: {taints: [{key: gpu, value: x, effect: NoSchedule}, {key: team, "
                      "value: ml, effect: NoSchedule}, {key: spot, effect: PreferNoSchedule}]}"),
            "");
}

TEST(KubernetesSurvey, APodHoldsItsPeakWithSidecarsAndOverhead) {
  const auto cpu_of = [](std::string_view changes) {
    return requests_of(a_pod(changes)).at("cpu");
  };
  const auto sidecar = "{restartPolicy: Always, resources: {requests: {cpu: 500m}}}";
  const auto init = "{resources: {requests: {cpu: 2}}}";
  EXPECT_EQ(cpu_of(formatted("spec: {{initContainers: [{}]}}", sidecar)), 1500);
  EXPECT_EQ(cpu_of(formatted("spec: {{initContainers: [{}, {}]}}", init, sidecar)), 2000);
  EXPECT_EQ(cpu_of(formatted("spec: {{initContainers: [{}, {}]}}", sidecar, init)), 2500);
  EXPECT_EQ(cpu_of("spec: {resources: {requests: {cpu: 4}}, overhead: {cpu: 250m}}"), 4250);
}

TEST(KubernetesSurvey, OnlyOthersLivePodsAreForeign) {
  Survey survey("me");
  const auto seen = [&](const char* pools = "[{name: k}]") {
    return survey.nodes(pools_in(pools)).at(0);
  };
  const auto of = [](const char* uid, const char* server, const char* pool) {
    return a_pod(
        formatted("metadata: {{uid: {}, labels: {{drover/server: {}, drover/attempt: a, "
                  "drover/pool: {}}}}}",
                  uid, server, pool));
  };
  survey.take_node(a_node(), false);
  EXPECT_TRUE(survey.take_pod(a_pod("{}"), false));
  EXPECT_FALSE(survey.take_pod(a_pod("status: {phase: Running}"), false));
  EXPECT_FALSE(survey.take_pod(a_pod("{metadata: {uid: u2}, spec: {nodeName: null}}"), false));
  survey.take_pod(of("own", "me", "k"), false);
  EXPECT_EQ(seen().foreign, (Resources{whole(2), whole(1)}));
  EXPECT_EQ(seen().most_pods, 2);
  EXPECT_EQ(seen("[{name: k, mode: shared}]").foreign.gpus, whole(4));

  survey.take_pod(of("theirs", "another", "k"), false);
  survey.take_pod(of("strayed", "me", "elsewhere"), false);
  EXPECT_EQ(seen().state, "full");

  survey.take_pod(a_pod("status: {phase: Succeeded}"), false);
  survey.take_pod(must(parse_yaml("metadata: {uid: theirs}")), true);
  EXPECT_EQ(seen().foreign.gpus, whole(2));
  EXPECT_EQ(survey.health_of("n1"), Survey::Health::ready);
  EXPECT_EQ(survey.health_of("n2"), Survey::Health::gone);
}

}  // namespace
}  // namespace drover::engines::kubernetes
