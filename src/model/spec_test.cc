#include "model/spec.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "model/container_parts.h"
#include "model/gang.h"
#include "model/limits.h"

namespace drover {
namespace {

WorkloadSpec spec_of(const std::string& yaml) {
  return must(from_value<WorkloadSpec>(must(parse_yaml(yaml))));
}

std::string refused_field(const WorkloadSpec& spec) {
  const Result<> result = validate(spec);
  return result ? "none" : result.error().field;
}

TEST(Spec, SurvivesJsonAndYaml) {
  const std::string json =
      R"({"name":"010","type":"training","command":["python","a b"],)"
      R"("resources":{"gpus":0.5,"memory":"64Gi"},"timeLimit":"1h30m","priority":"very-low",)"
      R"("array":"1-9%2","env":{"A":"no","B":""}})";
  EXPECT_EQ(to_json(spec_of(json)), json);
  EXPECT_EQ(to_json(spec_of(write_yaml(to_value(spec_of(json))))), json);
}

TEST(Spec, KeepsAnExplicitFalse) {
  const WorkloadSpec spec = spec_of("{type: training, preemptible: false, streams: {append: no}}");
  const WorkloadSpec copy = must(from_own_json<WorkloadSpec>(to_json(spec)));
  EXPECT_EQ(copy.preemptible, false);
  EXPECT_EQ(copy.streams.append, false);
}

TEST(Spec, CountsAsOneCpuByDefault) {
  EXPECT_TRUE(spec_of("command: a").resources.counted() == Resources{.cpus = whole(1)});
}

TEST(Validate, NamesTheFieldAtFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"command: a", "none"},
      {"script: '#!/bin/sh', args: [a]", "none"},
      {"name: a", "command"},
      {"command: ['']", "command"},
      {"command: \"a\\0\"", "command"},
      {"command: a, script: '#!/bin/sh'", "command"},
      {"script: echo", "script"},
      {"command: a, args: [b]", "args"},
      {"command: a, name: \"a\\nb\"", "name"},
      {"command: a, env: {a=b: c}", "env"},
      {"command: a, resources: {cpus: 0}", "resources.cpus"},
      {"command: a, resources: {memory: 1Ki}", "resources.memory"},
      {"command: a, resources: {gpus: 1.5}", "resources.gpus"},
      {"command: a, resources: {gpus: 2, gpuFraction: 0.6}", "none"},
      {"command: a, resources: {gpus: 2, gpuMemory: 8Gi}", "none"},
      {"command: a, resources: {gpuFraction: 0}", "resources.gpuFraction"},
      {"command: a, resources: {gpuFraction: 1.1}", "resources.gpuFraction"},
      {"command: a, resources: {gpuMemory: 0Gi}", "resources.gpuMemory"},
      {"command: a, resources: {gpuMemory: 1000Pi}", "resources.gpuMemory"},
      {"command: a, resources: {gpuMemory: 1Gi, gpuFraction: 0.5}", "resources.gpuMemory"},
      {"command: a, resources: {gpus: 0.5, gpuMemory: 1Gi}", "resources.gpus"},
      {"command: a, resources: {gpus: 0, gpuFraction: 0.5}", "resources.gpus"},
      {"command: a, resources: {gpus: 0.5, exclusive: true}", "resources.exclusive"},
      {"command: a, resources: {licenses: {b: 0}}", "resources.licenses.b"},
      {"command: a, resources: {licenses: {b: 9223372036854775807}}", "resources.licenses.b"},
      {"command: a, distributed: {nodes: 0}", "distributed.nodes"},
      {"command: a, timeLimit: 0s", "timeLimit"},
      {"command: a, retries: -1", "retries"},
      {"command: a, dependsOn: [{outcome: any}]", "dependsOn[0]"},
      {"command: a, inputs: [b], workDir: /c", "inputs"}};
  for (const auto& [fields, field] : cases) {
    EXPECT_EQ(refused_field(spec_of('{' + fields + '}')), field) << fields;
  }
}

TEST(Validate, NamesTheFieldOfAPodAtFault) {
  const auto mount = [](const std::string& fields) {
    return "image: i, volumes: [{name: v, files: {f: x}}], mounts: [{volume: " + fields + "}]";
  };
  const auto role = [](const std::string& fields) {
    return "distributed: {roles: [{name: r, " + fields + "}]}";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {mount("v, path: /etc/f/, subPath: f"), "none"},
      {mount("w, path: /a"), "mounts[0].volume"},
      {mount("v, path: a"), "mounts[0].path"},
      {mount("v, path: /a/../b"), "mounts[0].path"},
      {mount("v, path: /.drover/bin"), "mounts[0].path"},
      {mount("v, path: /drover"), "mounts[0].path"},
      {mount("v, path: /proc/1"), "mounts[0].path"},
      {mount("v, path: /a}, {volume: v, path: /a/"), "mounts[1].path"},
      {mount("v, path: /a, subPath: ../b"), "mounts[0].subPath"},
      {mount("v, path: /a, subPath: /"), "mounts[0].subPath"},
      {mount("v, path: /a, subPath: f/g"), "mounts[0].subPath"},
      {"image: i, volumes: [{name: ..}]", "volumes[0].name"},
      {"image: i, volumes: [{name: v}, {name: v}]", "volumes[1].name"},
      {"image: i, volumes: [{name: v, files: {a/../../b: x}}]", "volumes[0].files"},
      {"image: i, volumes: [{name: v, files: {a: x, a/b: y}}]", "volumes[0].files"},
      {"image: i, volumes: [{name: v, files: {a: x}, secretFiles: {a: s}}]",
       "volumes[0].secretFiles.a"},
      {"image: i, startIn: app", "startIn"},
      {"image: i, containers: [{name: c, secrets: {A: a/b/c}}]", "containers[0].secrets.A"},
      {"command: a, startIn: image", "startIn"},
      {"command: a, volumes: [{name: v}]", "volumes"},
      {"command: a, secrets: {A: db/.key}, origin: {secrets: {db/.key: ''}}", "none"},
      {"command: a, origin: {secrets: {db: x}}", "origin.secrets"},
      {"command: a, probes: {liveness: {path: /}}", "probes.liveness"},
      {"command: a, type: inference, probes: {liveness: {path: /}}", "none"},
      {"command: a, probes: {startup: {command: b, port: 1}}", "probes.startup.command"},
      {"command: a, probes: {startup: {port: 65536}}", "probes.startup.port"},
      {"command: a, probes: {startup: {port: 1, path: \"/\\r\\n\"}}", "probes.startup.path"},
      {"command: a, probes: {startup: {port: 1, period: 0s}}", "probes.startup.period"},
      {"command: a, probes: {startup: {port: 1, failures: 0}}", "probes.startup.failures"},
      {"command: a, resources: {cpus: 2, cpuLimit: 1}", "resources.cpuLimit"},
      {"command: a, resources: {memoryLimit: 1Ki}", "resources.memoryLimit"},
      {"args: [a], shmSize: 1Gi, " + role("image: i"), "none"},
      {role("image: 'a b'"), "distributed.roles[0].image"},
      {role("image: i, command: a, args: [b]"), "distributed.roles[0].args"},
      {role("image: i, env: {A: b}, secrets: {A: c}"), "distributed.roles[0].secrets.A"},
      {role("image: i, containers: [{name: main}]"), "distributed.roles[0].containers[0].name"},
      {role("image: i, mounts: [{volume: v}]"), "distributed.roles[0].mounts[0].volume"},
      {role("command: a, containers: [{name: c}]"), "distributed.roles[0].containers"},
      {role("command: a, probes: {readiness: {}}"), "distributed.roles[0].probes.readiness"}};
  for (const auto& [fields, field] : cases) {
    EXPECT_EQ(refused_field(spec_of('{' + fields + '}')), field) << fields;
  }

  WorkloadSpec large = spec_of("{image: i, volumes: [{name: v}]}");
  large.volumes[0].files["a"] = std::string(limits::volume_contents.count + 1, 'x');
  EXPECT_EQ(refused_field(large), "volumes[0].files");
}

TEST(Spec, ARolesVariableReplacesTheWorkloadsOfAnyKind) {
  const WorkloadSpec seen =
      as_seen_by(spec_of("{args: [x], env: {A: a}, secretFiles: {B: b}, distributed: {roles: "
                         "[{name: r, command: c, secrets: {A: s}, env: {B: e}}]}}"),
                 "r");
  EXPECT_EQ(seen.env, (Environment{{"B", "e"}}));
  EXPECT_EQ(seen.secrets, (Environment{{"A", "s"}}));
  EXPECT_TRUE(seen.secret_files.empty());
  EXPECT_TRUE(seen.args.empty());
}

TEST(Validate, RefusesWhatLinuxCouldNotStart) {
  WorkloadSpec spec = spec_of("command: a");
  spec.env["BIG"] = std::string(limits::argument.count, 'x');
  EXPECT_EQ(refused_field(spec), "env.BIG");

  spec.env.clear();
  for (int i = 0; i < 16; ++i) spec.env[formatted("V{}", i)] = std::string(100'000, 'x');
  EXPECT_EQ(refused_field(spec), "env");
}

}  // namespace
}  // namespace drover
