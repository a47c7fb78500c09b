#include "model/spec.h"

#include "base/testing.h"
#include "base/yaml.h"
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
