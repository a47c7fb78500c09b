#include "model/pod_policy.h"

#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

WorkloadSpec spec_of(const std::string& yaml) {
  return must(from_value<WorkloadSpec>(must(parse_yaml(yaml))));
}

std::string with_pod(std::string_view spec) {
  return formatted("kubernetes: {{pod: {{spec: {{{}}}}}}}", spec);
}

std::string main_with(std::string_view fields) {
  return formatted("containers: [{{name: main, {}}}]", fields);
}

std::string field_at_fault(const std::string& yaml, PodSecurity level = PodSecurity::baseline) {
  const PoolConfig pool{.name = "a100", .node_selector = {{"card", "a100"}}, .gpu_resource = "x/y"};
  const Result<> checked = check_pod_policy(spec_of(yaml), level, pool);
  return checked ? "none" : checked.error().field;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(PodPolicy, BaselineRefusesWhatPrivilegedAllows) {
  const Cases cases{
      {"hostPID: yes", "hostPID"},
      {"volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {}}]", "volumes[1].hostPath"},
      {"securityContext: {sysctls: [{name: kernel.msgmax}]}", "securityContext.sysctls[0].name"},
      {"securityContext: {seccompProfile: {type: Unconfined}}",
       "securityContext.seccompProfile.type"},
      {main_with("securityContext: {privileged: true}"),
       "containers[0].securityContext.privileged"},
      {main_with("securityContext: {capabilities: {add: [CHOWN, IPC_LOCK]}}"),
       "containers[0].securityContext.capabilities.add[1]"},
      {main_with("ports: [{containerPort: 1, hostPort: 1}]"), "containers[0].ports[0].hostPort"},
      {main_with("livenessProbe: {httpGet: {host: a}}"),
       "containers[0].livenessProbe.httpGet.host"}};
  for (const auto& [given, field] : cases) {
    EXPECT_EQ(field_at_fault(with_pod(given)), "kubernetes.pod.spec." + field);
    EXPECT_EQ(field_at_fault(with_pod(given), PodSecurity::privileged), "none");
  }
}

TEST(PodPolicy, RestrictedRefusesWhatBaselineAllows) {
  const Cases cases{{"securityContext: {runAsUser: 0}", "securityContext.runAsUser"},
                    {"volumes: [{name: a, nfs: {server: b}}]", "volumes[0].nfs"},
                    {main_with("securityContext: {allowPrivilegeEscalation: true}"),
                     "containers[0].securityContext.allowPrivilegeEscalation"}};
  for (const auto& [given, field] : cases) {
    EXPECT_EQ(field_at_fault(with_pod(given), PodSecurity::restricted),
              "kubernetes.pod.spec." + field);
    EXPECT_EQ(field_at_fault(with_pod(given)), "none");
  }
}

TEST(PodPolicy, NoLevelEscapesQuotaOrReachesDroversObjects) {
  const Cases cases{
      {"nodeName: a", "nodeName"},
      {"priorityClassName: high", "priorityClassName"},
      {"schedulerName: volcano", "schedulerName"},
      {"resourceClaims: [{name: a}]", "resourceClaims"},
      {"nodeSelector: {card: h100}", "nodeSelector.card"},
      {"volumes: [{name: a, secret: {secretName: drover-1}}]", "volumes[0].secret.secretName"},
      {"volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {dataSource: {name: "
       "drover-work-1}}}}}]",
       "volumes[0].ephemeral.volumeClaimTemplate.spec.dataSource.name"},
      {"initContainers: [{name: extra}]", "initContainers[0].name"},
      {"containers: {name: main}", "containers"},
      {main_with("image: other"), "containers[0].image"},
      {main_with("envFrom: [{secretRef: {name: drover-1}}]"),
       "containers[0].envFrom[0].secretRef.name"},
      {main_with("env: [{name: NVIDIA_VISIBLE_DEVICES}]"), "containers[0].env[0].name"},
      {main_with("resources: {requests: {cpu: 1}}"), "containers[0].resources.requests.cpu"},
      {main_with("resources: {limits: {x/y: 1}}"), "containers[0].resources.limits.x/y"},
      {main_with("resources: {limits: {nvidia.com/mig-1g.5gb: 1}}"),
       "containers[0].resources.limits.nvidia.com/mig-1g.5gb"}};
  for (const auto& [given, field] : cases) {
    EXPECT_EQ(field_at_fault(with_pod(given), PodSecurity::privileged),
              "kubernetes.pod.spec." + field);
  }
  EXPECT_EQ(field_at_fault("kubernetes: {pod: {metadata: {labels: {drover/server: a}}}}"),
            "kubernetes.pod.metadata.labels.drover/server");
  EXPECT_EQ(field_at_fault("kubernetes: {pod: {metadata: {namespace: a}}}"),
            "kubernetes.pod.metadata.namespace");
  EXPECT_THAT(field_at_fault("secrets: {A: drover-1/0.plan}"), StartsWith("secrets"));
  EXPECT_EQ(field_at_fault("distributed: {roles: [{name: a}, {name: b, kubernetesPod: {spec: "
                           "{hostIPC: true}}}]}"),
            "distributed.roles[1].kubernetesPod.spec.hostIPC");
}

TEST(PodPolicy, PassesWhatItHasNoOpinionOn) {
  EXPECT_EQ(field_at_fault("containers: [{name: side}]\n" +
                           with_pod("someNewField: 1, hostNetwork: false, nodeSelector: {card: "
                                    "a100}, initContainers: [{name: side, resources: {limits: "
                                    "{rdma/ib: 1, ephemeral-storage: 1Gi}}}]")),
            "none");
}

TEST(PodPolicy, AServiceStaysWithinTheClusterAndItsWorkload) {
  const auto fault = [](std::string_view spec, PodSecurity level = PodSecurity::baseline) {
    return field_at_fault(
        formatted("kubernetes: {{services: [{{metadata: {{name: a}}, spec: {{{}}}}}]}}", spec),
        level);
  };
  EXPECT_EQ(fault("type: ClusterIP"), "none");
  EXPECT_EQ(fault("type: NodePort"), "kubernetes.services[0].spec.type");
  EXPECT_EQ(fault("type: NodePort", PodSecurity::privileged), "none");
  EXPECT_EQ(fault("externalIPs: [10.0.0.1]"), "kubernetes.services[0].spec.externalIPs");
  EXPECT_EQ(fault("selector: {a: b}"), "kubernetes.services[0].spec.selector");
}

TEST(PodPolicy, AnotherEngineRefusesWhatIsNeededAndWarnsOfTheRest) {
  const auto check = [](std::string_view pod) {
    return check_without_kubernetes(spec_of(with_pod(pod)), "pool local");
  };
  EXPECT_THAT(error_of(check("volumes: [{name: a, persistentVolumeClaim: {claimName: b}}]")),
              HasSubstr("volumes[0].persistentVolumeClaim: it needs Kubernetes"));
  EXPECT_THAT(error_of(check(main_with("envFrom: [{configMapRef: {name: a}}]"))),
              HasSubstr("envFrom[0].configMapRef"));
  EXPECT_THAT(must(check("tolerations: [{key: a}], " + main_with("lifecycle: {preStop: {}}"))),
              ElementsAre(StartsWith("kubernetes.pod.spec.tolerations: "),
                          StartsWith("kubernetes.pod.spec.containers[0].lifecycle: ")));
}

}  // namespace
}  // namespace drover
