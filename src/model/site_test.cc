#include "model/site.h"

#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/reorganizing.h"

namespace drover {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

constexpr auto shared_pool = "pools: [{name: hpc, engine: slurm}]\n";

Config in_force(const std::string& yaml, decltype(Site::accounts) accounts = {}) {
  const Site site{{{"main", true}, {"short", false, 1h}, {"gpu"}}, std::move(accounts)};
  return with_site(must(read_config(must(parse_yaml(yaml)))), std::make_shared<const Site>(site));
}

/// Each as "name", with "@pool" if it is discovered and ">partition" if it has one.
std::string queues_of(const std::string& yaml) {
  std::vector<std::string> words;
  for (const QueueConfig& queue : in_force(yaml).queues) {
    words.push_back(queue.name + (queue.is_discovered ? "@" + queue.pools.at(0) : "") +
                    (queue.partition.empty() ? "" : ">" + queue.partition));
  }
  return join(words, " ");
}

TEST(DiscoveredQueues, FollowTheConfiguredOnesAndLeaveTimeToSlurm) {
  EXPECT_EQ(queues_of(shared_pool), "default gpu@hpc>gpu main@hpc>main short@hpc>short");
  EXPECT_FALSE(in_force(shared_pool).queues.at(3).max_time);
}

TEST(DiscoveredQueues, ReachTheirOwnPoolOrTheFirstSharedOne) {
  EXPECT_EQ(queues_of("pools: [{name: l}, {name: g, engine: slurm, partition: gpu},"
                      " {name: m, engine: slurm}]"),
            "default gpu@g>gpu main@m>main short@g>short");
}

TEST(DiscoveredQueues, AreNoWayRoundAConfiguredQueue) {
  EXPECT_EQ(queues_of(shared_pool + std::string("queues: [{name: day, maxTime: 24h},"
                                                " {name: q, partition: short}, {name: gpu}]")),
            "day q>short gpu>gpu");
}

TEST(DiscoveredQueues, AreNoWayIntoADedicatedPool) {
  EXPECT_EQ(queues_of("pools: [{name: own, engine: slurm, mode: dedicated}]"), "default");
  EXPECT_EQ(queues_of("pools: [{name: own, engine: slurm, mode: dedicated},"
                      " {name: g, engine: slurm, partition: gpu}]\nqueues: [{name: main}]"),
            "main gpu@g>gpu short@g>short");
}

class Accounts : public testing::Test {
 protected:
  bool adopt(decltype(Site::accounts) accounts) {
    config = in_force(shared_pool, std::move(accounts));
    return adopt_accounts(organization, config);
  }
  Result<> create(std::string_view yaml) {
    return create_project(organization, must(parse_yaml(yaml)), config);
  }
  Result<> update(const std::string& name, std::string_view yaml) {
    return update_project(organization, name, must(parse_yaml(yaml)), config);
  }
  std::string project_for(std::string_view account) const {
    const Project* project = project_of_account(account, organization, config);
    return project == nullptr ? "" : project->name;
  }

  Config config;
  Organization organization;
};

TEST_F(Accounts, WithUsersGetProjectsWhoseMembersFollow) {
  EXPECT_TRUE(adopt({{"root", {"root"}}, {"parent", {}}, {"abc", {"bo", "ann", "bo"}}}));
  EXPECT_THAT(names_in(organization.projects), ElementsAre("abc", "default"));
  EXPECT_THAT(organization.project("abc")->members, ElementsAre("ann", "bo"));
  EXPECT_FALSE(adopt_accounts(organization, config));

  must(update("abc", "{administrators: [bo], viewers: [cy, di]}"));
  EXPECT_TRUE(adopt({{"abc", {"ann", "cy"}}}));
  EXPECT_THAT(organization.project("abc")->members, ElementsAre("ann", "cy"));
  EXPECT_THAT(organization.project("abc")->administrators, IsEmpty());
  EXPECT_THAT(organization.project("abc")->viewers, ElementsAre("di"));
}

TEST_F(Accounts, ThatHaveGoneLeaveAProjectWithNoMembers) {
  adopt({{"abc", {"ann"}}});
  EXPECT_FALSE(adopt({}));
  EXPECT_TRUE(adopt({{"root", {"root"}}}));
  EXPECT_THAT(organization.project("abc")->members, IsEmpty());
  EXPECT_EQ(account_of(*organization.project("abc"), config), "abc");
}

TEST_F(Accounts, LeaveProjectsThatWereMadeByHandAlone) {
  must(create("{name: GOV108, members: [cy]}"));
  must(create("{name: vision, slurmAccount: abc}"));
  must(create("{name: plain}"));
  EXPECT_FALSE(adopt({{"gov108", {"ann"}}, {"abc", {"ann"}}, {"default", {"ann"}}}));
  EXPECT_EQ(project_for("gov108"), "GOV108");
  EXPECT_EQ(project_for("ABC"), "vision");
  EXPECT_EQ(project_for("vision"), "");
  EXPECT_EQ(account_of(*organization.project("plain"), config), "");
}

TEST_F(Accounts, WhoseNamesCannotBeUsedGetOnesLikeThem) {
  must(create("{name: taken, slurmAccount: other}"));
  const std::string lengthy(70, 'a');
  const std::vector<std::string> users{"ann"};
  adopt({{"r&d", users},
         {"r-d", users},
         {"none", users},
         {"模型", users},
         {"taken", users},
         {lengthy, users}});
  EXPECT_EQ(project_for("r-d"), "r-d");
  EXPECT_EQ(project_for("r&d"), "r-d-2");
  EXPECT_EQ(project_for("none"), "none-2");
  EXPECT_EQ(project_for("模型"), "account");
  EXPECT_EQ(project_for("taken"), "taken-2");
  EXPECT_TRUE(check_unit({.name = project_for(lengthy)}));
  EXPECT_FALSE(adopt_accounts(organization, config));
}

TEST_F(Accounts, BelongToAProjectMadeByHandBeforeADiscoveredOne) {
  adopt({{"abc", {"ann"}}});
  must(create("{name: vision, slurmAccount: abc}"));
  EXPECT_EQ(project_for("abc"), "vision");
}

TEST_F(Accounts, AreNotDiscoveredForADedicatedPool) {
  config = in_force("pools: [{name: own, engine: slurm, mode: dedicated}]", {{"abc", {"ann"}}});
  EXPECT_FALSE(adopt_accounts(organization, config));
}

TEST_F(Accounts, CannotBeMadeUpByARequest) {
  adopt({{"abc", {"ann"}}});
  EXPECT_THAT(error_of(create("{name: a, discovered: true}")), StartsWith("discovered: "));
  EXPECT_THAT(error_of(update("abc", "discovered: null")), StartsWith("discovered: "));
  EXPECT_THAT(error_of(update("abc", "slurmAccount: x")), StartsWith("slurmAccount: "));
  EXPECT_THAT(error_of(create("{name: a, slurmAccount: 'x,y'}")), StartsWith("slurmAccount: "));
  EXPECT_TRUE(update("abc", "{discovered: true, weight: 3}"));
}

}  // namespace
}  // namespace drover
