#include "formats/manifest/manifest.h"

#include "base/base64.h"
#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"
#include "formats/manifest/peers.h"
#include "formats/manifest/runai_pod.h"

namespace drover::formats::manifest {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

Result<SpecFile> read(const std::string& text) {
  return read_spec_file("m", text, {});
}

/// A field of the spec, as JSON with single quotes.
std::string field(const SpecFile& file, std::string_view path) {
  std::string json = write_json(value_at(to_value(file.spec), path));
  std::ranges::replace(json, '"', '\'');
  return json;
}

std::string field(const std::string& text, std::string_view path) {
  return field(must(read(text)), path);
}

std::vector<std::string> warned(const std::string& text) {
  std::vector<std::string> fields;
  for (const Error& warning : must(read(text)).warnings) fields.push_back(warning.field);
  return fields;
}

std::string object(const std::string& version, const std::string& kind, const std::string& rest,
                   const std::string& metadata = "name: w") {
  return formatted("---\napiVersion: {}\nkind: {}\nmetadata: {{{}}}\n{}\n", version, kind, metadata,
                   rest);
}

std::string pod_spec(const std::string& container = "", const std::string& rest = "") {
  return formatted("spec: {{containers: [{{name: c, image: i, {}}}], {}}}", container, rest);
}

std::string pod(const std::string& container, const std::string& rest = "") {
  return object("v1", "Pod", pod_spec(container, rest), "name: w, labels: {app: a}");
}

std::string job(const std::string& fields, const std::string& its_pod = pod_spec(),
                const std::string& metadata = "name: w") {
  return object("batch/v1", "Job", formatted("spec: {{template: {{{}}}, {}}}", its_pod, fields),
                metadata);
}

std::string role(const std::string& name, int replicas, const std::string& container = "") {
  return formatted("{}: {{replicas: {}, template: {{{}}}}}, ", name, replicas, pod_spec(container));
}

std::string kubeflow(const std::string& kind, const std::string& key, const std::string& roles,
                     const std::string& rest = "") {
  return object("kubeflow.org/v1", kind,
                formatted("spec: {{{}ReplicaSpecs: {{{}}}, {}}}", key, roles, rest));
}

std::string runai(const std::string& kind, const std::string& fields) {
  return object("run.ai/v2alpha1", kind + "Workload",
                formatted("spec: {{image: {{value: i}}, {}}}", fields),
                "name: w, namespace: runai-team");
}

TEST(Manifest, ACommandReplacesTheEntryPointAndArgsAloneGoToIt) {
  EXPECT_EQ(
      to_json(must(read(pod("command: [a], args: [010, no]"))).spec),
      R"({"name":"w","type":"batch","labels":{"app":"a"},"command":["a","010","no"],)"
      R"("image":"i","startIn":"image","kubernetes":{"pod":{"metadata":{"labels":{"app":"a"}}}}})");
  EXPECT_EQ(field(pod("args: [x]"), "args"), "['x']");
  EXPECT_EQ(field(pod("workingDir: /w"), "startIn"), "'/w'");
}

TEST(Manifest, ARequestAloneIsNoLimit) {
  const std::pair<std::string, std::string> cases[] = {
      {"requests: {cpu: 500m, memory: 129e6}", "{'cpus':0.5,'memory':'129M','burstable':true}"},
      {"limits: {cpu: '.5', memory: 1073741824, nvidia.com/gpu: '2'}",
       "{'gpus':2,'cpus':0.5,'memory':'1Gi'}"},
      {"requests: {cpu: 1, memory: 1.5Gi}, limits: {memory: 1536Mi}",
       "{'cpus':1,'memory':'1536Mi','burstable':true,'memoryLimit':'1536Mi'}"},
      {"requests: {cpu: 1m}, limits: {cpu: 2}", "{'cpus':0.01,'cpuLimit':2}"}};
  for (const auto& [given, read_as] : cases) {
    EXPECT_EQ(field(pod("resources: {" + given + "}"), "resources"), read_as);
  }
}

TEST(Manifest, SidecarsAddToThePodsResourcesAndInitContainersDoNot) {
  const SpecFile file = must(read(pod("resources: {limits: {cpu: 2}}", R"(initContainers: [
      {name: a, image: j, resources: {requests: {cpu: 2}}},
      {name: b, image: k, restartPolicy: Always, resources: {requests: {cpu: 1}}}])")));
  EXPECT_EQ(field(file, "resources"), "{'cpus':3}");
  EXPECT_EQ(field(file, "containers"),
            "[{'name':'a','image':'j','init':true,'startIn':'image','ownEnv':true},"
            "{'name':'b','image':'k','startIn':'image','ownEnv':true}]");
}

TEST(Manifest, AProbesReferenceTurnsExpansionOn) {
  EXPECT_TRUE(must(read(pod("livenessProbe: {exec: {command: [a, $(B)]}}"))).spec.expand_variables);
}

TEST(Manifest, WhatNamesTheMainContainerFollowsItsNewName) {
  const std::string armor = "container.apparmor.security.beta.kubernetes.io/";
  const std::string cpus = "resourceFieldRef: {containerName: c, resource: limits.cpu}";
  const std::string spec =
      pod_spec("resources: {limits: {cpu: 2}}, env: [{name: A, valueFrom: {" + cpus + "}}]",
               "volumes: [{name: v, downwardAPI: {items: [{path: p, " + cpus + "}]}}]");
  const SpecFile file =
      must(read(object("v1", "Pod", spec, "annotations: {" + armor + "c: runtime/default}")));
  EXPECT_EQ(field(file, "env"), "{'A':'2'}");
  EXPECT_THAT(field(file, "kubernetes.pod.spec.volumes"), HasSubstr("'containerName':'main'"));
  EXPECT_EQ(field(file, "kubernetes.pod.metadata.annotations"),
            "{'" + armor + "main':'runtime/default'}");
}

TEST(Manifest, VariablesSeeOnlyThoseBeforeThem) {
  const std::string text = pod(R"x(envFrom: [{prefix: P_, configMapRef: {name: m}}], env: [
      {name: A, value: a$}, {name: B, value: "$(A)(A) $(C) $$(A) $(P_K) $(date)"},
      {name: C, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: D, value: $(C)},
      {name: E, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}},
      {name: F, valueFrom: {fieldRef: {fieldPath: status.podIP}}},
      {name: G, valueFrom: {resourceFieldRef: {resource: limits.cpu}}},
      {name: H, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}],
      resources: {limits: {cpu: 1100m}})x") +
                           object("v1", "ConfigMap", "data: {K: $(A)}", "name: m");
  const SpecFile file = must(read(text));
  EXPECT_EQ(field(file, "env"),
            "{'A':'a$$','B':'a$$(A) $$(C) $$(A) $$(A) $(date)','D':'$(C)','E':'a',"
            "'F':'$(DROVER_POD_IP)','G':'2','P_K':'$$(A)'}");
  EXPECT_EQ(field(file, "secrets"), "{'C':'s/k'}");
  EXPECT_TRUE(file.spec.expand_variables);
  EXPECT_THAT(field(file, "kubernetes.pod.spec.containers"),
              StartsWith("[{'name':'main','env':[{'name':'H',"));
  EXPECT_THAT(warned(text), ElementsAre("spec.containers[0].env[1].value"));
}

TEST(Manifest, ReferencesCannotMultiplyWithoutBound) {
  std::string env = "{name: V0, value: xxxxxxxx}";
  for (int i = 1; i < 60; ++i)
    env += formatted(", {{name: V{0}, value: $(V{1})$(V{1})}}", i, i - 1);
  EXPECT_THAT(error_of(read(pod("env: [" + env + "]"))), HasSubstr("env[14].value: it is over"));
}

TEST(Manifest, VolumesOfTheFileArePortableAndOthersPassThrough) {
  const SpecFile file =
      must(read(pod(R"(volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /dev/shm},
             {name: c, mountPath: /c, subPath: x}, {name: d, mountPath: /d}])",
                    R"(volumes: [{name: a, configMap: {name: m, defaultMode: 0755}},
             {name: b, emptyDir: {medium: Memory, sizeLimit: 2Gi}},
             {name: c, secret: {secretName: s, items: [{key: k, path: x}]}},
             {name: d, configMap: {name: other, defaultMode: 0644}}])") +
                object("v1", "ConfigMap", "data: {f: text}", "name: m") +
                object("v1", "Secret", "data: {k: aHVudGVyMg==, unused: eA==}", "name: s")));
  EXPECT_EQ(field(file, "volumes"),
            "[{'name':'a','files':{'f':'text'},'executable':true},"
            "{'name':'c','secretFiles':{'x':'s/k'}}]");
  EXPECT_EQ(field(file, "shmSize"), "'2Gi'");
  EXPECT_EQ(field(file, "origin.secrets"), "{'s/k':'hunter2'}");
  EXPECT_EQ(field(file, "kubernetes.pod.spec.volumes"),
            "[{'name':'d','configMap':{'name':'other','defaultMode':420}}]");
}

TEST(Manifest, APullSecretOfTheFileBecomesLogins) {
  const std::string config = formatted(
      R"({{"auths": {{"https://r.io:5000/v1/": {{"auth": "{}"}}}}}})", to_base64("u:p:q"));
  const SpecFile file = must(read(
      pod("", "imagePullSecrets: [{name: s}, {name: other}]") +
      object("v1", "Secret", "data: {.dockerconfigjson: " + to_base64(config) + "}", "name: s")));
  EXPECT_EQ(field(file, "registryLogins"),
            "[{'registry':'r.io:5000','username':'u','secret':'s/r.io_5000'}]");
  EXPECT_EQ(field(file, "origin.secrets"), "{'s/r.io_5000':'p:q'}");
  EXPECT_EQ(field(file, "kubernetes.pod.spec"), "{'imagePullSecrets':[{'name':'other'}]}");
}

TEST(Manifest, NoErrorRepeatsASecret) {
  for (const char* data : {"data: {k: hunter2!}", "stringData: {k: *hunter2}", "data: hunter2",
                           "stringData: {k: '{{ .Values.hunter2 }}'}", "data: {k: [hunter2]}"}) {
    const Result<SpecFile> file = read(pod("") + object("v1", "Secret", data));
    EXPECT_FALSE(file);
    EXPECT_THAT(error_of(file), Not(HasSubstr("hunter2")));
  }
}

TEST(Manifest, ADeploymentServesOnItsServicesPort) {
  const std::string container = R"(ports: [{containerPort: 1}, {name: web, containerPort: 80}],
      readinessProbe: {httpGet: {path: /up, port: web}, periodSeconds: 2},
      livenessProbe: {httpGet: {port: web, scheme: HTTPS}})";
  const SpecFile file = must(read(
      object("apps/v1", "Deployment",
             "spec: {replicas: 2, template: {metadata: {labels: {a: b}}, " + pod_spec(container) +
                 "}}") +
      object("v1", "Service", "spec: {selector: {a: b}, ports: [{port: 9, targetPort: web}]}")));
  EXPECT_EQ(file.spec.type, WorkloadType::inference);
  EXPECT_EQ(field(file, "serving"), "{'minReplicas':2,'port':80}");
  EXPECT_EQ(field(file, "probes"), "{'readiness':{'path':'/up','port':80,'period':'2s'}}");
  EXPECT_THAT(field(file, "kubernetes.pod"), HasSubstr("{'port':80,'scheme':'HTTPS'}"));
  EXPECT_THAT(field(file, "kubernetes.services"),
              HasSubstr("'spec':{'ports':[{'port':9,'targetPort':80}]}"));
}

TEST(Manifest, AJobIsOneRunOrAnArrayOrAGang) {
  EXPECT_EQ(field(job(""), "retries"), "6");
  EXPECT_EQ(field(job("backoffLimit: 0"), "retries"), "null");
  EXPECT_EQ(field(job("completions: 3"), "array"), "'0-2%1'");
  EXPECT_EQ(field(job("parallelism: 3"), "array"), "'0-2'");
  const std::string indexed = "completions: 2, parallelism: 2, completionMode: Indexed";
  EXPECT_EQ(field(job(indexed), "env"), "{'JOB_COMPLETION_INDEX':'$(DROVER_ARRAY_INDEX)'}");
  const SpecFile gang = must(read(job(indexed, pod_spec("args: ['w-0.s:80']", "subdomain: s"))));
  EXPECT_EQ(field(gang, "distributed"), "{'nodes':2}");
  EXPECT_EQ(field(gang, "args"), "['$(DROVER_MASTER_ADDR):80']");
  EXPECT_EQ(field(gang, "env"), "{'JOB_COMPLETION_INDEX':'$(DROVER_RANK)'}");
}

TEST(Manifest, OnlyTheServiceOfAGangsSubdomainIsLeftOut) {
  const auto service = [](const std::string& name) {
    return object("v1", "Service", "spec: {clusterIP: None, selector: {job-name: w}}",
                  "name: " + name);
  };
  const SpecFile file = must(read(
      job("completions: 2, parallelism: 2, completionMode: Indexed", pod_spec("", "subdomain: s")) +
      service("s") + service("other")));
  ASSERT_EQ(file.spec.kubernetes.services.size(), 1);
  EXPECT_EQ(value_at(file.spec.kubernetes.services[0].value, "metadata.name").text, "other");
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST(Manifest, SuspendHoldsAJobUnlessItIsKueues) {
  EXPECT_TRUE(must(read(job("suspend: true"))).spec.hold);
  const SpecFile file = must(read(job("suspend: true", pod_spec(),
                                      "generateName: w-, labels: {kueue.x-k8s.io/queue-name: q, "
                                      "kueue.x-k8s.io/priority-class: high-priority}")));
  EXPECT_FALSE(file.spec.hold);
  EXPECT_EQ(file.spec.queue, "q");
  EXPECT_EQ(file.spec.priority, Priority::high);
  EXPECT_THAT(file.spec.name, testing::MatchesRegex("w-[0-9a-f]{5}"));
}

TEST(Manifest, ReadsKaisLabelsAndFractions) {
  const auto kai = [](const std::string& annotations) {
    return object("v1", "Pod", pod_spec("", "priorityClassName: build"),
                  "labels: {kai.scheduler/queue: team}, annotations: {" + annotations + "}");
  };
  const SpecFile file = must(read(kai("gpu-fraction: '0.5'")));
  EXPECT_EQ(field(file, "resources"), "{'gpus':0.5}");
  EXPECT_EQ(file.spec.project, "team");
  EXPECT_EQ(file.spec.preemptible, false);
  EXPECT_TRUE(file.spec.kubernetes.pod.empty());
  EXPECT_EQ(field(kai("gpu-memory: 2048, gpu-fraction-num-devices: 2"), "resources"),
            "{'gpus':2,'gpuMemory':'2Gi'}");
}

TEST(Manifest, RolesSayOnlyHowTheyDiffer) {
  EXPECT_EQ(field(kubeflow("PyTorchJob", "pytorch", role("Worker", 3) + role("Master", 1),
                           "nprocPerNode: '4'"),
                  "distributed"),
            "{'framework':'pytorch','nodes':4,'processesPerNode':4}");
  const SpecFile file = must(read(kubeflow(
      "TFJob", "tf",
      role("PS", 1, "env: [{name: A, value: a}], command: [ps]") +
          role("Worker", 2, "env: [{name: A, value: a}, {name: B, value: 'w-worker-0:1'}]"))));
  EXPECT_EQ(field(file, "env"), "{'A':'a'}");
  EXPECT_EQ(field(file, "distributed.roles"),
            "[{'name':'worker','replicas':2,'env':{'B':'$(DROVER_MASTER_ADDR):1'}},"
            "{'name':'ps','replicas':1,'command':['ps']}]");
}

TEST(Manifest, AnMpiLauncherRunsOnceAndWorkersRunNothing) {
  const auto mpi = [](const std::string& command) {
    return kubeflow("MPIJob", "mpi",
                    role("Launcher", 1, command) + role("Worker", 2, "command: [sshd]"),
                    "slotsPerWorker: 4");
  };
  EXPECT_EQ(field(mpi("command: [mpirun, a]"), "distributed"),
            "{'framework':'mpi','processesPerNode':4,'roles':[{'name':'launcher','replicas':1,"
            "'command':['mpirun','a']},{'name':'worker','replicas':2}]}");
  EXPECT_THAT(warned(mpi("command: [mpirun, a]")),
              ElementsAre("spec.mpiReplicaSpecs.Worker.template.spec.containers[0].command"));
  EXPECT_THAT(field(mpi("command: [./start]"), "distributed"), HasSubstr("of mpirun','./start']"));
}

TEST(Manifest, AJobSetsFirstPodIsTheMaster) {
  const std::string container = R"x(env: [
      {name: S, valueFrom: {fieldRef: {fieldPath: "metadata.labels['jobset.sigs.k8s.io/jobset-name']"}}},
      {name: FIRST, value: "$(S)-a-0-0.$(S)"}, {name: OTHER, value: w-a-0-1.w}])x";
  const std::string text =
      object("jobset.x-k8s.io/v1alpha2", "JobSet",
             "spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {parallelism: 3, "
             "template: {" +
                 pod_spec(container) + "}}}}]}");
  EXPECT_EQ(field(text, "env.FIRST"), "'$(DROVER_MASTER_ADDR)'");
  EXPECT_EQ(field(text, "distributed.roles"),
            "[{'name':'a-0','replicas':3},{'name':'a-1','replicas':3}]");
  EXPECT_THAT(warned(text), ElementsAre(testing::EndsWith("env[2].value")));
}

TEST(Peers, OnlyWholeHostNamesAreRewritten) {
  const Peers peers{{"w-master-"}, "w-master-0"};
  EXPECT_EQ(peers.rewritten("tcp://w-master-0.ns.svc.cluster.local:1 --a=w-master-0"),
            "tcp://$(DROVER_MASTER_ADDR):1 --a=$(DROVER_MASTER_ADDR)");
  for (const char* text : {"/out/w-master-0", "w-master-0.log", "w-master-01", "new-master-0"}) {
    EXPECT_EQ(peers.rewritten(text), text);
  }
}

TEST(Manifest, ReadsRunaisKinds) {
  const SpecFile file = must(read(runai("Training", R"(gpu: {value: "0.5"}, command: {value: sh},
      arguments: {value: "-c 'echo a'"}, environment: {items: {T: {value: "SECRET:s,k"}}},
      pvcs: {items: {p: {value: {claimName: c, existingPvc: true, path: /p}}}})")));
  EXPECT_EQ(field(file, "command"), "['sh','-c','echo a']");
  EXPECT_EQ(field(file, "resources"), "{'gpus':0.5}");
  EXPECT_EQ(field(file, "secrets"), "{'T':'s/k'}");
  EXPECT_EQ(file.spec.project, "team");
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_EQ(file.locate({.field = "kubernetes.pod.spec.volumes[0].persistentVolumeClaim"}).field,
            "spec.pvcs.items.p.value");
  const std::string port = "ports: {items: {a: {value: {container: 80}}}}";
  EXPECT_EQ(field(runai("Interactive", port), "connections"), "[{'name':'port-80','port':80}]");
  EXPECT_EQ(field(runai("Inference", "minScale: {value: 2}, " + port), "serving"),
            "{'minReplicas':2,'port':80}");
  const std::string scales = "minScale: {value: 0}, maxScale: {value: 3}, target: {value: 80}, ";
  EXPECT_EQ(field(runai("Inference", scales + "metric: {value: concurrency}"), "serving"),
            "{'minReplicas':0,'maxReplicas':3,'metric':'concurrency','target':80}");
  const SpecFile by_gpu =
      must(read(runai("Inference", scales + "metric: {value: gpu-utilization}")));
  EXPECT_EQ(field(by_gpu, "serving"), "{'minReplicas':0}");
  EXPECT_EQ(by_gpu.warnings.size(), 3);
  EXPECT_EQ(field(runai("Distributed", "jobType: PyTorchJob, workers: {value: 2}"), "distributed"),
            "{'framework':'pytorch','nodes':3}");
  EXPECT_THAT(*split_words(R"(a\ b "c \"d\" \n" '' e'f g')"),
              ElementsAre("a b", R"(c "d" \n)", "", "ef g"));
  EXPECT_FALSE(split_words("'a"));
}

TEST(Manifest, AnErrorOfTheSpecIsToldByTheManifestsField) {
  const SpecFile file = must(read(R"(apiVersion: v1
kind: Pod
metadata: {namespace: n}
spec:
  containers:
    - {name: helper, image: i}
    - name: app
      image: i
      resources: {limits: {nvidia.com/gpu: 1, rdma.io/a.b: 1}}
      securityContext:
        privileged: yes
)"));
  const auto told = [&](const std::string& its_field) {
    return describe(file.locate(fail_field(its_field, "no").value()));
  };
  const std::string main = "kubernetes.pod.spec.containers[0].";
  EXPECT_EQ(told(main + "securityContext.privileged"),
            "m:11: spec.containers[1].securityContext.privileged: no");
  EXPECT_EQ(told(main + "resources.limits.rdma.io/a.b"),
            "m:9: spec.containers[1].resources.limits.rdma.io/a.b: no");
  EXPECT_EQ(told("resources.gpus"), "m:9: spec.containers[1].resources.limits.nvidia.com/gpu: no");
  EXPECT_EQ(told("kubernetes.namespace"), "m:3: metadata.namespace: no");
  EXPECT_EQ(told("queue"), "queue: no");
  EXPECT_THAT(field(file, "kubernetes.pod"), HasSubstr("'privileged':true"));
}

TEST(Manifest, WhatHasNoEffectIsNamed) {
  EXPECT_THAT(
      warned(job("ttlSecondsAfterFinished: 1, podFailurePolicy: {rules: [a]}",
                 pod_spec("", "schedulerName: kai-scheduler"), "annotations: {a: b}") +
             object("v1", "ConfigMap", "")),
      ElementsAre("metadata.annotations.a", "spec.template.spec.schedulerName",
                  "spec.ttlSecondsAfterFinished", "spec.podFailurePolicy", "metadata.name"));
}

TEST(Manifest, SaysWhyItCannotBeRead) {
  const std::pair<std::string, std::string> cases[] = {
      {pod("") + object("rbac.authorization.k8s.io/v1", "Role", ""),
       "m:8: kind: a workload cannot"},
      {object("batch.volcano.sh/v1alpha1", "Job", ""),
       "m:2: apiVersion: Drover does not read a Job"},
      {object("batch/v1", "CronJob", ""), "m:3: kind: Drover does not take"},
      {object("v1", "ConfigMap", ""), "m:3: kind: the file has no workload"},
      {pod("") + pod(""), "m:8: kind: the file has 2 workloads"},
      {"apiVersion: v1\nkind: {{ .kind }}", "m:2: this is a template"},
      {"apiVersion: v1\n{{- if .a }}\nkind: Pod", "m:2: this is a template"},
      {pod("args: ['{{ .Values.a }}']"), "m:5: spec.containers[0].args[0]: this is a template"},
      {job("completions: $N"), "m:5: spec.completions: \"$N\" is a placeholder"},
      {pod("workingDir: <dir>"), "m:5: spec.containers[0].workingDir: \"<dir>\" is a placeholder"},
      {pod("", "initContainers: [{name: a, image: i, restartPolicy: Always}, {name: b, image: i}]"),
       "m:5: spec.initContainers[1]: it comes after the sidecar"},
      {pod("comand: [a]"), "m:5: spec.containers[0].comand: unknown field"},
      {pod("volumes: []"), "m:5: spec.containers[0].volumes: it is a field of a pod's"},
      {pod("command: a b"), "m:5: spec.containers[0].command: found text"},
      {pod("resources: {limits: {memory: 4GB}}"),
       "m:5: spec.containers[0].resources.limits.memory"},
      {pod("resources: {limits: {gpu: 1}}"), "m:5: spec.containers[0].resources.limits.gpu: there"},
      {pod("livenessProbe: {tcpSocket: {port: a}}"), "m:5: spec.containers[0].livenessProbe.tcp"},
      {pod("volumeMounts: [{name: a, mountPath: /a}]"), "m:5: spec.containers[0].volumeMounts[0]"}};
  for (const auto& [text, start] : cases) EXPECT_THAT(error_of(read(text)), StartsWith(start));
}

TEST(Manifest, DroversOwnYamlIsItsSpec) {
  const SpecFile file =
      must(read(object("drover/v1", "Workload", "spec: {command: echo $A <b >c}\nstatus: {a: b}")));
  EXPECT_EQ(file.spec.command.text, "echo $A <b >c");
  EXPECT_FALSE(file.is_manifest);
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_THAT(error_of(read(object("drover/v1", "Workload", "spec: {comand: a}"))),
              StartsWith("m:5: spec.comand: unknown field"));
}

TEST(Manifest, AsAPatchItRemovesWhatItNoLongerHas) {
  Value patch = must(parse_yaml("env: {A: b}"));
  make_replacement(patch, {.args = {"x"}, .queue = "q", .env = {{"A", "a"}, {"B", "b"}}});
  EXPECT_EQ(write_json(patch), R"({"env":{"A":"b","B":null},"args":null})");

  patch = must(parse_yaml("origin: {secrets: {s/kept: new}}"));
  make_replacement(patch, {.secrets = {{"A", "s/kept"}, {"B", "s/gone"}, {"C", "stored"}}});
  EXPECT_EQ(write_json(value_at(patch, "origin.secrets")), R"({"s/kept":"new","s/gone":null})");

  patch = must(parse_yaml("type: inference"));
  make_replacement(patch, {.serving = Serving{.min_replicas = 2, .max_waiting = 5}});
  EXPECT_EQ(write_json(value_at(patch, "serving")), R"({"minReplicas":null})");
}

}  // namespace
}  // namespace drover::formats::manifest
