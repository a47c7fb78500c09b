#include "engines/kubernetes/objects.h"

#include "base/base64.h"
#include "base/random.h"
#include "base/testing.h"
#include "base/yaml.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/node_choice.h"
#include "engines/kubernetes/objects/pod_merge.h"
#include "engines/kubernetes/objects/refusals.h"
#include "model/kubernetes_names.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value document(std::string_view yaml) {
  Value value = must(parse_yaml(yaml));
  resolve_scalars(value);
  return value;
}

Result<AttemptObjects> make(const std::string& yaml, std::string_view pool = "name: p",
                            VolumeUse volume = VolumeUse::none) {
  const auto spec = must(from_value<WorkloadSpec>(must(parse_yaml("image: busybox\n" + yaml))));
  PodRequest request{.key = "key",
                     .id = 7,
                     .uuid = "uuid",
                     .spec = std::make_shared<const WorkloadSpec>(spec),
                     .handover = {.kubernetes = KubernetesPlace{"p", "space", false, volume}},
                     .config = std::make_shared<const Config>()};
  for (const Member& member : members_of(spec)) {
    request.pods.push_back({"p", "node-1", member.resources.counted()});
  }
  return objects_of(
      request, must(from_value<PoolConfig>(must(parse_yaml(pool)))),
      {"server", std::make_shared<const RunnerParcel>(parcel_of("runner", "server"))});
}

const Value& last_pod(const AttemptObjects& objects) {
  return value_at(objects.parts.back().object, "spec.template");
}

std::string json_at(const Value& value, std::string_view path) {
  return write_json(value_at(value, path));
}

protocol::kubernetes::RolePlan plan_in(const AttemptObjects& objects, std::string_view key) {
  for (const NewObject& part : objects.parts) {
    if (const Value* plan = value_at(part.object, "data").find(key)) {
      return must(from_own_json<protocol::kubernetes::RolePlan>(*from_base64(plan->text)));
    }
  }
  throw std::runtime_error("there is no such plan");
}

TEST(KubernetesObjects, ALauncherAndItsIdlePodsAreJobsThatNeverRetry) {
  const auto objects = must(make("command: [solver]\ndistributed: {framework: mpi, nodes: 3}"));
  const std::string name = name_of_attempt("key");
  const std::vector<PlannedPod>& pods = objects.plan.pods;

  ASSERT_EQ(pods.size(), 3U);
  EXPECT_EQ(pods[0].host, formatted("{0}-0.{0}", name));
  EXPECT_EQ(pods[2].host, formatted("{0}-1-1.{0}", name));
  EXPECT_EQ(pods[2].duty, PodDuty::idles);
  EXPECT_EQ(pods[2].annotations.at("drover/variable.DROVER_RANK"), "2");
  EXPECT_EQ(json_at(objects.parts.back().object, "spec.backoffLimitPerIndex"), "0");
  EXPECT_EQ(json_at(objects.parts.end()[-2].object, "spec.backoffLimit"), "0");
  EXPECT_TRUE(plan_in(objects, "0.plan").needs_mpirun);
  EXPECT_EQ(plan_in(objects, "0.plan").mpi_key, plan_in(objects, "1.plan").mpi_key);
}

TEST(KubernetesObjects, AnyTextGivesValidNamesAndLabels) {
  const std::string role(63, 'r');
  const auto objects =
      must(make(formatted("name: '-é {0}{0}'\ncommand: a\nlabels: {{'a b': c, job-name: d, ok: "
                          "e}}\ndistributed: {{roles: "
                          "[{{name: {0}}}, {{name: b-}}, {{name: b}}]}}",
                          role)));
  std::set<std::string> hosts;
  for (const PlannedPod& pod : objects.plan.pods) {
    EXPECT_TRUE(is_dns_label(pod.owner + "-1023")) << pod.owner;
    hosts.insert(pod.host);
  }
  EXPECT_EQ(hosts.size(), 3U);
  const Value& labels = value_at(last_pod(objects), "metadata.labels");
  for (const Value& label : labels.items) {
    EXPECT_TRUE(is_label_key(label.key) && is_label_value(label.text)) << label.key;
  }
  EXPECT_NE(labels.find("ok"), nullptr);
  EXPECT_EQ(labels.find("job-name"), nullptr);
}

TEST(KubernetesObjects, EachPodOfAGangAddsLittleToItsPlan) {
  const auto of_size = [](int nodes) {
    return make(formatted("command: a\ndistributed: {{framework: tensorflow, nodes: {}}}", nodes));
  };
  const auto objects = must(of_size(64));
  EXPECT_EQ(objects.plan.pods[63].annotations.at("drover/variable.TF_CONFIG"), "63");
  EXPECT_LT(to_json(objects.plan).size(), 64U * 1024);
  EXPECT_THAT(error_of(of_size(1025)), HasSubstr("at most 1024 pods"));
}

TEST(KubernetesObjects, RequestsAreWhatWasGivenAndASideContainerAddsNone) {
  const auto objects =
      must(make("resources: {gpus: 2, cpus: 3, burstable: true, memoryLimit: 1Gi}\n"
                "containers: [{name: side}]",
                "{name: p, gpuResource: amd.com/gpu}"));
  const auto resources = [&](const char* name) {
    return json_at(*container_named(last_pod(objects), name), "resources");
  };
  EXPECT_EQ(resources("main"),
            write_json(document("{requests: {cpu: 3000m, memory: '0', amd.com/gpu: "
                                "'2'}, limits: {memory: 1024Mi, amd.com/gpu: '2'}}")));
  EXPECT_EQ(resources("side"), R"({"limits":{"memory":"1024Mi"},"requests":{"memory":"0"}})");
}

TEST(KubernetesObjects, DroverWinsOverThePoolAndThePoolOverTheWorkload) {
  const auto objects = must(make(R"(
kubernetes: {pod: {spec: {runtimeClassName: mine, restartPolicy: Always, volumes: [{name: shm, emptyDir: {}}],
  containers: [{name: main, volumeMounts: [{name: shm, mountPath: /dev/shm}, {name: shm, mountPath: /drover}],
                env: [{name: DROVER_ID, value: '1'}, {name: HOME, value: /root}],
                securityContext: {capabilities: {add: [CHOWN]}}}]}}})",
                                 R"(
podTemplate: {spec: {runtimeClassName: nvidia, containers: [{name: main, resources: {limits: {rdma/ib: 1}},
                     securityContext: {capabilities: {add: [IPC_LOCK]}}}]}})"));
  const Value& pod = last_pod(objects);
  const Value& main = *container_named(pod, "main");

  EXPECT_EQ(value_at(pod, "spec.runtimeClassName").text, "nvidia");
  EXPECT_EQ(value_at(pod, "spec.restartPolicy").text, "Never");
  EXPECT_EQ(json_at(main, "securityContext.capabilities.add"), R"(["CHOWN","IPC_LOCK"])");
  EXPECT_EQ(json_at(main, "resources.limits"), R"({"rdma/ib":1})");
  EXPECT_EQ(json_at(*named(value_at(main, "env"), "HOME"), "value"), R"("/root")");
  EXPECT_EQ(named(value_at(main, "env"), "DROVER_ID")->find("value"), nullptr);
  EXPECT_EQ(value_at(*named(value_at(main, "volumeMounts"), "shm"), "mountPath").text, "/dev/shm");
  EXPECT_NE(named(value_at(main, "volumeMounts"), "drover-own"), nullptr);
}

TEST(KubernetesObjects, AContainerMayHaveItsOwnVariablesAndItsImagesHome) {
  const auto objects = must(make(R"(
env: {A: a, RANK: '9'}
secrets: {B: s/k}
startIn: image
distributed: {framework: pytorch, nodes: 2}
containers: [{name: usual}, {name: own, ownEnv: true, startIn: /a, env: {C: c}}])"));
  const auto those_of = [&](const char* container) {
    const Value& env = value_at(*container_named(last_pod(objects), container), "env");
    std::vector<std::string> names{"A", "B", "C", "HOME", "RANK"};
    std::erase_if(names, [&](const std::string& name) { return named(env, name) == nullptr; });
    return names;
  };
  EXPECT_THAT(those_of("main"), ElementsAre("A", "B", "RANK"));
  EXPECT_THAT(those_of("usual"), ElementsAre("A", "B", "HOME", "RANK"));
  EXPECT_THAT(those_of("own"), ElementsAre("C", "RANK"));
  EXPECT_EQ(objects.plan.pods[1].annotations.at("drover/variable.RANK"), "1");
}

TEST(KubernetesObjects, TheRunnerExpandsAProbesVariables) {
  const std::string own =
      "spec: {containers: [{name: main, startupProbe: {exec: {command: [b, $(A)]}}}]}";
  const auto objects = must(make(formatted(R"(
expandVariables: true
env: {{A: a}}
probes: {{liveness: {{command: [a, $(A)$(B)]}}, readiness: {{command: [a, $$(A)$(B)]}}}}
kubernetes: {{pod: {{{}}}}})",
                                           own)));
  const Value& main = *container_named(last_pod(objects), "main");
  EXPECT_THAT(json_at(main, "livenessProbe"), HasSubstr(R"x("probe","A","--","a","$$(A)$$(B)"])x"));
  EXPECT_THAT(json_at(main, "startupProbe"), HasSubstr(R"x("probe","A","--","b","$$(A)"])x"));
  EXPECT_EQ(json_at(main, "readinessProbe.exec.command"), R"x(["a","$$(A)$(B)"])x");
  EXPECT_THAT(overruled_fields({document(own), "pod"}, last_pod(objects)), testing::IsEmpty());
}

TEST(KubernetesObjects, ARolesClaimIsNotReplacedByAnotherRolesVolume) {
  const auto objects = must(make(R"(
volumes: [{name: data}]
distributed: {roles: [{name: a, mounts: [{volume: data, path: /data}]},
  {name: b, kubernetesPod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: c}}]}}}]})"));
  EXPECT_EQ(write_json(*named(value_at(last_pod(objects), "spec.volumes"), "data")),
            R"({"name":"data","persistentVolumeClaim":{"claimName":"c"}})");
}

TEST(KubernetesObjects, OnlyPodsWhoseNeedsDroverKnowsAreTiedToTheirNodes) {
  EXPECT_TRUE(must(make("")).plan.pods[0].is_pinned);
  EXPECT_FALSE(
      must(make("kubernetes: {pod: {spec: {nodeSelector: {a: b}}}}")).plan.pods[0].is_pinned);
  const auto with_disk = must(make("distributed: {nodes: 2}", "name: p", VolumeUse::first_pod));
  EXPECT_FALSE(with_disk.plan.pods[1].is_pinned);
  EXPECT_EQ(write_json(last_pod(with_disk)).find("claimName"), std::string::npos);

  const auto replica = must(make("type: inference"));
  EXPECT_EQ(value_at(replica.parts.back().object, "kind").text, "Deployment");
  EXPECT_THAT(value_at(last_pod(replica), "spec.affinity.nodeAffinity").items,
              ElementsAre(testing::Field(&Value::key, testing::StartsWith("preferred"))));
}

std::string requiring(std::string_view terms) {
  return formatted(
      "spec: {{affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
      "{{nodeSelectorTerms: {}}}}}}}}}",
      terms);
}

TEST(KubernetesObjects, ANodeMustSatisfyThePoolTheWorkloadAndDrover) {
  Value pod =
      document(requiring("[{matchExpressions: [{key: a, operator: Exists}]}, "
                         "{matchExpressions: [{key: b, operator: Gt, values: ['1']}]}]"));
  merge_pod(pod, document(requiring("[{matchExpressions: [{key: c, operator: Exists}]}]")));
  const Value patch = release_patch({.placement = {.node = "n"}}, pod);
  const auto fits = [&](std::string_view metadata) {
    return unmet_field({patch, "pod"}, document(formatted("metadata: {}", metadata))).empty();
  };
  EXPECT_TRUE(fits("{name: 'n', labels: {b: '2', c: ''}}"));
  EXPECT_FALSE(fits("{name: 'n', labels: {b: '1', c: ''}}"));
  EXPECT_FALSE(fits("{name: 'n', labels: {a: ''}}"));
  EXPECT_FALSE(fits("{name: other, labels: {a: '', c: ''}}"));
  EXPECT_NE(unmet_field({document(requiring("[{}]")), "pod"}, Value()), "");
}

TEST(KubernetesObjects, ARefusalOfThePoolsTemplateIsNotBlamedOnTheWorkload) {
  const PoolConfig pool{.name = "p", .pod_template = {document("spec: {tolerations: [{kye: a}]}")}};
  const Value own = document("spec: {tolerations: [{key: b}]}");
  Value pod = own;
  merge_pod(pod, pool.pod_template.value);
  const Error error = explain_refusal_of_pod(
      {.message = R"(strict decoding error: unknown field "spec.tolerations[1].kye")"}, pod,
      {own, "kubernetes.pod"}, pool);
  EXPECT_THAT(error.message,
              HasSubstr("pool p is misconfigured: podTemplate.spec.tolerations[0].kye"));
}

TEST(KubernetesObjects, AQuotaThatIsOnlyUsedUpIsWaitedFor) {
  const auto asking = [](std::string_view amount) {
    return fits_quota_later(
        {.message = formatted("exceeded quota: q, requested: cpu=1,memory={}, "
                              "used: cpu=1,memory=1Gi, limited: cpu=1500m,memory=2Gi",
                              amount)});
  };
  EXPECT_TRUE(asking("2Gi"));
  EXPECT_FALSE(asking("2049Mi"));
}

TEST(KubernetesObjects, TheRunnerComesInPartsThatAConfigMapHolds) {
  std::string program;
  while (program.size() < 1'500'000) program += random_bytes(256);
  const RunnerParcel parcel = parcel_of(program, "a");
  ASSERT_EQ(parcel.parts.size(), 2U);
  EXPECT_LT(std::ssize(parcel.parts[0]), mebibytes(1).count);
  EXPECT_NE(parcel_of("runner", "a").names, parcel_of("runner", "b").names);
}

}  // namespace
}  // namespace drover::engines::kubernetes
