#include "control/admission.h"

#include "base/testing.h"
#include "base/yaml.h"

namespace drover::control {
namespace {

Capabilities local_engine(const std::string& /*pool*/) {
  return {};
}

/// The time limit and the memory of a stored spec, after each of some patches in turn.
std::string limits_after(const std::vector<std::string>& patches) {
  const Config config = must(read_config(must(parse_yaml(R"(
queues:
- {name: day, maxTime: 24h, maxMemoryPerGpu: 90Gi, defaultMemoryPerGpu: 90Gi}
- {name: test, maxTime: 30m, defaultMemoryPerGpu: 10Gi}
routing: [{below: low, queue: test}])"))));
  WorkloadSpec spec{.command = {"true"}, .resources = {.gpus = whole(2)}};
  must(admit(spec, {"ann"}, config, {}, local_engine));
  for (const std::string& patch : patches) {
    spec = must(revised(spec, must(parse_yaml(patch)), config));
    must(admit(spec, {"ann"}, config, {}, local_engine));
  }
  return format_duration(spec.time_limit.value()) + ' ' +
         format_bytes(spec.resources.memory.value());
}

TEST(Revision, DefaultsFollowTheQueueAndTheGpus) {
  EXPECT_EQ(limits_after({"name: b"}), "1d 180Gi");
  EXPECT_EQ(limits_after({"queue: test"}), "30m 20Gi");
  EXPECT_EQ(limits_after({"priority: very-low"}), "30m 20Gi");
  EXPECT_EQ(limits_after({"resources: {gpus: 1}"}), "1d 90Gi");
}

TEST(Revision, WhatWasGivenStays) {
  EXPECT_EQ(limits_after({"{timeLimit: 5m, resources: {memory: 8Gi}}", "queue: test"}), "5m 8Gi");
  EXPECT_EQ(limits_after({"{queue: test, resources: {memory: 180Gi}}"}), "30m 180Gi");
}

}  // namespace
}  // namespace drover::control
