#include "control/kubernetes_choice.h"

#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/reorganizing.h"

namespace drover::control {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

/// Ann's server, with a local pool first and then pools of two clusters.
class WithKubernetes : public testing::Test {
 protected:
  WithKubernetes() {
    for (const char* project : {"{name: vision, members: [ann]}", "{name: theirs}",
                                "{name: given, namespace: team, members: [ann]}"}) {
      must(create_project(organization, must(parse_yaml(project)), config));
    }
  }

  Result<Terms> submit(const std::string& fields, const Bounds& bounds = {}) {
    spec = must(from_value<WorkloadSpec>(must(parse_yaml("{command: x, " + fields + '}'))));
    const auto capabilities_of = [](const std::string& pool) {
      if (pool == "local") return Capabilities{.images = true};
      return Capabilities{.images = true,
                          .gpu_fractions = false,
                          .host_processes = false,
                          .kubernetes_options = true};
    };
    return admit(spec, owner, config, organization, capabilities_of, bounds);
  }
  std::string pools_for(const std::string& fields) { return join(must(submit(fields)).pools, " "); }
  KubernetesPlace place_for(const std::string& fields) {
    return must(submit("image: a, " + fields)).handover.kubernetes.value_or(KubernetesPlace{});
  }

  Config config = must(read_config(must(parse_yaml(R"(
    pools:
    - {name: local}
    - {name: a, engine: kubernetes, storageClass: disk}
    - {name: b, engine: kubernetes, storageClass: disk, mode: shared}
    - {name: bare, engine: kubernetes}
    - {name: far, engine: kubernetes, context: far, storageClass: nfs, sharedStorage: true})"))));
  Organization organization;
  Owner owner{"ann", 1000};
  WorkloadSpec spec;
};

TEST_F(WithKubernetes, TheFirstPoolDecidesTheSortAndTheCluster) {
  EXPECT_EQ(pools_for("image: a"), "local");
  EXPECT_EQ(pools_for("image: a, pools: [b, local, far, a, bare]"), "b a");
  EXPECT_EQ(pools_for("pools: [a, local]"), "local");
  EXPECT_EQ(pools_for("image: a, kubernetes: {pod: {spec: {enableServiceLinks: false}}}"), "a b");

  const Terms terms = must(submit("image: a, pools: [a, local, far, bare]"));
  for (const char* pool : {"local", "far", "bare"}) {
    EXPECT_THAT(terms.warnings, Contains(StartsWith(formatted("pools: {} is left out", pool))));
  }
  EXPECT_EQ(submission_of(spec, terms, owner, "").header.uid, no_account);
}

TEST_F(WithKubernetes, AnOwnerWithNoAccountHasOnlyKubernetes) {
  owner = {"ann", no_account, false, Error{.message = "ann has no Unix account"}};

  EXPECT_EQ(pools_for("image: a"), "a b");
  EXPECT_THAT(error_of(submit("name: a")), StartsWith("image: "));
  EXPECT_EQ(error_of(submit("image: a, pools: [local]")), "ann has no Unix account");
  EXPECT_FALSE(submit("image: a", {.on_kubernetes = false}));
}

TEST_F(WithKubernetes, WhatNeedsAHostIsRefusedByItsField) {
  for (const auto& [fields, field] : std::vector<std::pair<std::string, std::string>>{
           {"name: a", "image"},
           {"docker: true", "docker"},
           {"image: ./a.sif", "image"},
           {"image: a, containers: [{name: b, image: ./b.sif}]", "containers[0].image"},
           {"image: a, resources: {gpus: 0.5}", "resources.gpus"},
           {"image: a, workDir: /mine", "workDir"},
           {"image: a, batch: {}, distributed: {nodes: 2}", "distributed.nodes"}}) {
    EXPECT_THAT(error_of(submit("pools: [a], " + fields)), StartsWith(field + ": pool a,"));
  }
}

TEST_F(WithKubernetes, WhatWasCapturedIsDropped) {
  const Terms terms = must(submit(
      "image: a, pools: [a], workDir: /, origin: {directory: /, env: {A: b}, secrets: {s/k: v}}"));

  EXPECT_EQ(spec.work_dir + to_json(spec.origin), R"({"secrets":{"s/k":"v"}})");
  EXPECT_THAT(terms.warnings, Contains(HasSubstr("--input")));
}

TEST_F(WithKubernetes, TheStorageSaysWhoseDirectoryLasts) {
  EXPECT_EQ(place_for("pools: [a], distributed: {nodes: 2}").volume, VolumeUse::first_pod);
  EXPECT_EQ(place_for("pools: [a], array: 1-2").volume, VolumeUse::none);
  EXPECT_EQ(place_for("pools: [a], type: inference").volume, VolumeUse::none);
  EXPECT_EQ(place_for("pools: [far], array: 1-2").volume, VolumeUse::every_pod);
  EXPECT_THAT(must(submit("image: a, pools: [bare]")).warnings, Contains(HasSubstr("not last")));
}

TEST_F(WithKubernetes, ANamespaceChoosesItsProjectAndNoOtherIsReached) {
  const auto in = [](const std::string& name) {
    return formatted("pools: [a], kubernetes: {{namespace: {}}}", name);
  };
  for (const char* name : {"drover-vision", "runai-vision", "vision"}) {
    EXPECT_EQ(place_for(in(name)).namespace_, "drover-vision");
  }
  EXPECT_EQ(place_for(in("default") + ", project: vision").namespace_, "drover-vision");
  EXPECT_TRUE(place_for(in("team")).is_namespace_given);
  for (const std::string& fields :
       {in("drover-theirs"), in("kube-system"), in("team") + ", project: vision"}) {
    EXPECT_THAT(error_of(submit("image: a, " + fields)), StartsWith("kubernetes.namespace: "));
  }
  EXPECT_THAT(must(submit("kubernetes: {namespace: kubeflow}")).warnings,
              Contains(StartsWith("kubernetes.namespace: ")));
}

TEST_F(WithKubernetes, AnUpdateMovesNothing) {
  const Bounds there{.kept = must(submit("image: a, pools: [a]")).handover};

  EXPECT_EQ(join(must(submit("image: a", there)).pools, " "), "a b");
  EXPECT_EQ(to_json(must(submit("image: a, pools: [b]", there)).handover), to_json(there.kept));
  for (const char* pools : {"[local]", "[far]", "[bare]"}) {
    EXPECT_THAT(error_of(submit(formatted("image: a, pools: {}", pools), there)),
                StartsWith("pools: an update cannot move"));
  }
  EXPECT_THAT(error_of(submit("image: a, pools: [a]", {.kept = Handover{}})),
              StartsWith("pools: an update cannot move"));
}

}  // namespace
}  // namespace drover::control
