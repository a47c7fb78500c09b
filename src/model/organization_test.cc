#include "model/organization.h"

#include "base/testing.h"
#include "base/yaml.h"
#include "model/quota_warnings.h"
#include "model/reorganizing.h"

namespace drover {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string field_at_fault(std::string_view yaml) {
  const Result<> checked = check_unit(must(from_value<Unit>(must(parse_yaml(yaml)))));
  return checked ? "none" : checked.error().field;
}

TEST(CheckUnit, ANameIsSafeInAPathAndOnACommandLine) {
  EXPECT_EQ(field_at_fault("name: GOV108-a_b.c"), "none");
  for (const char* name : {"''", "'..'", "-a", "a b", "a/b", "模型", "none"}) {
    EXPECT_EQ(field_at_fault(formatted("name: {}", name)), "name") << name;
  }
  EXPECT_EQ(field_at_fault("name: " + std::string(64, 'a')), "name");
}

TEST(CheckUnit, AWeightIsZeroOrASensibleNumber) {
  for (const char* weight : {"0", "0.5", "1000000"}) {
    EXPECT_EQ(field_at_fault(formatted("name: a\nweight: {}", weight)), "none") << weight;
  }
  for (const char* weight : {"-1", "nan", "inf", "1e300", "1e-300"}) {
    EXPECT_EQ(field_at_fault(formatted("name: a\nweight: {}", weight)), "weight") << weight;
  }
}

TEST(CheckUnit, NoLimitIsBelowItsQuotaInAnyPool) {
  EXPECT_EQ(field_at_fault("{name: a, quota: {gpus: 2}, limit: {gpus: 2, cpus: 1}}"), "none");
  EXPECT_EQ(field_at_fault("{name: a, quota: {memory: 2Gi}, limit: {memory: 1Gi}}"),
            "limit.memory");
  EXPECT_EQ(field_at_fault("{name: a, quota: {gpus: 2}, pools: {p: {limit: {gpus: 1}}}}"),
            "pools.p.limit.gpus");
  EXPECT_EQ(field_at_fault("{name: a, limit: {cpus: 2}, pools: {p: {quota: {cpus: 3}}}}"),
            "pools.p.quota.cpus");
}

TEST(CheckUnit, AnAmountIsNeitherNegativeNorAbsurd) {
  EXPECT_EQ(field_at_fault("{name: a, quota: {memory: 100Pi}}"), "quota.memory");
  Unit unit{.name = "a"};
  unit.limit.gpus = whole(-1);
  EXPECT_THAT(error_of(check_unit(unit)), StartsWith("limit.gpus: it must be from 0"));
}

/// An organization with the pools `default` (8 GPUs) and `cpu` (none), edited by YAML patches.
class Reorganizing : public testing::Test {
 protected:
  Result<> create(std::string_view yaml) {
    before = organization;
    return create_project(organization, must(parse_yaml(yaml)), config);
  }
  Result<> update(const std::string& name, std::string_view yaml) {
    before = organization;
    return update_project(organization, name, must(parse_yaml(yaml)), config);
  }
  void add_department(std::string_view yaml) {
    before = organization;
    must(create_department(organization, must(parse_yaml(yaml)), config));
  }
  [[nodiscard]] std::vector<std::string> warnings() const {
    return quota_warnings(before, organization,
                          {{"default", {whole(8), whole(32)}}, {"cpu", {{}, whole(32)}}});
  }

  Config config{.pools = {{"default"}, {"cpu"}}};
  Organization before;
  Organization organization;
};

TEST_F(Reorganizing, APatchKeepsWhatItDoesNotNameAndNullClears) {
  must(create("{name: a, weight: 5, quota: {gpus: 2, cpus: 4}, pools: {cpu: {limit: {cpus: 9}}}}"));
  must(update("a", "{weight: null, quota: {gpus: null}, pools: {cpu: {limit: {cpus: null}}}}"));

  const Project& project = *organization.project("a");
  EXPECT_EQ(project.quota, (Amounts{.cpus = whole(4)}));
  EXPECT_EQ(project.weight, default_weight);
  EXPECT_THAT(project.pools, IsEmpty());
}

TEST_F(Reorganizing, ARefusedPatchChangesNothing) {
  must(create("{name: a, quota: {gpus: 2}}"));

  EXPECT_THAT(error_of(update("a", "{weight: 1, limit: {gpus: 1}}")), StartsWith("limit.gpus"));
  EXPECT_THAT(error_of(update("a", "name: b")), StartsWith("name: it cannot change"));
  EXPECT_THAT(error_of(update("a", "pools: {cpus: {}}")), HasSubstr("did you mean cpu?"));
  EXPECT_EQ(to_json(organization), to_json(before));
}

TEST_F(Reorganizing, APoolThatHasLeftTheConfigurationBlocksNoOtherChange) {
  must(create("{name: a, pools: {cpu: {quota: {cpus: 2}}}}"));
  config.pools.pop_back();

  must(update("a", "weight: 3"));
  must(update("a", "pools: {cpu: null}"));
  EXPECT_THAT(organization.project("a")->pools, IsEmpty());
}

TEST_F(Reorganizing, NullBringsBackATypesOwnDefault) {
  must(update_type(organization, WorkloadType::training, must(parse_yaml("priority: high"))));
  must(update_type(organization, WorkloadType::training, must(parse_yaml("priority: null"))));

  EXPECT_EQ(organization.defaults_of(WorkloadType::training).priority, Priority::low);
}

TEST_F(Reorganizing, OnlyTheChangeThatOverbooksIsWarnedOf) {
  must(update("default", "quota: {gpus: 0}"));
  must(create("{name: a, quota: {gpus: 8}}"));
  EXPECT_THAT(warnings(), IsEmpty());

  must(create("{name: b, quota: {gpus: 0.5}}"));
  EXPECT_THAT(warnings(),
              ElementsAre("the quotas add up to 8.5 GPUs in pool default, which has 8"));

  must(update("b", "weight: 1"));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Reorganizing, ADepartmentsQuotaStandsForThoseOfItsProjects) {
  must(update("default", "quota: {gpus: 0}"));
  add_department("{name: d, quota: {gpus: 6}}");
  must(create("{name: a, department: d, pools: {default: {quota: {gpus: 5}}}}"));
  EXPECT_THAT(warnings(), IsEmpty());

  must(create("{name: b, department: d, pools: {default: {quota: {gpus: 5}}}}"));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("department d add up to 10 GPUs")));
}

TEST_F(Reorganizing, AProjectWithNoQuotaThreatensANewOneUnlessItIsBounded) {
  must(create("{name: a, quota: {gpus: 4}}"));
  EXPECT_THAT(warnings(), ElementsAre(StartsWith("project default has no GPU quota")));

  must(update("default", "limit: {gpus: 2}"));
  add_department("{name: d, quota: {gpus: 1}}");
  must(create("{name: inside, department: d}"));
  must(update("a", "quota: {gpus: 5}"));
  EXPECT_THAT(warnings(), IsEmpty());
}

}  // namespace
}  // namespace drover
