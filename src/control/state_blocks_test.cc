#include "base/text.h"
#include "billing/funding.h"
#include "billing/months.h"
#include "control/scenario.h"
#include "model/reorganizing.h"
#include "model/site.h"

namespace drover::control {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Project `a` has the account `abc`. A GPU costs 1 an hour, on the cluster and in `default`.
class Blocks : public testing::Test {
 protected:
  Blocks() {
    s.config.pools[0].price.gpu_hour = {million};
    s.config.pools.push_back({.name = "hpc",
                              .engine = EngineKind::slurm,
                              .price = s.config.pools[0].price,
                              .work_dir = "/shared"});
    s.config.slurm.enforce_credit = true;
    s.config.site = std::make_shared<const Site>();
    create("{name: a, slurmAccount: abc, members: [ann]}");
  }

  void configure() {
    must(s.change([&](State& state) -> Result<Accepted> {
      state.configure(std::make_shared<const Config>(s.config));
      return Accepted{};
    }));
  }

  void reorganize(const std::function<Result<>(Organization&)>& edit) {
    must(s.change([&](State& state) { return state.reorganize(edit); }));
  }

  void create(std::string_view yaml) {
    reorganize([&](Organization& organization) {
      return create_project(organization, must(parse_yaml(yaml)), s.config);
    });
  }

  void set_terms(std::string_view yaml) {
    reorganize([&](Organization& organization) {
      return billing::update_terms(organization, "a", must(parse_yaml(yaml)));
    });
  }

  void grant(const std::string& project, std::int64_t amount, const std::string& user = "") {
    must(s.change([&](State& state) {
      return state.post({.from = std::string(issued_account),
                         .to = wallet_account(project, user),
                         .amount = {amount * million},
                         .project = project});
    }));
  }

  std::int64_t start() {
    const std::int64_t id = s.submit("project: a\npools: [default]\nresources: {gpus: 1}");
    s.observe({id}, {.kind = Scenario::Kind::started, .started_at = s.now});
    return id;
  }

  /// Passes from wake to wake, as the loop does, until the engine is told something new.
  Duration time_to_news() {
    const TimePoint before = s.now;
    for (const std::size_t count = told().size(); told().size() == count;) {
      s.pass(s.state().next_wake().value() - s.now);
    }
    return s.now - before;
  }

  [[nodiscard]] std::vector<std::string> told() const {
    std::vector<std::string> sets;
    for (const BlockAccounts& action : s.taken<BlockAccounts>()) {
      sets.push_back(join({action.accounts.begin(), action.accounts.end()}, " "));
    }
    return sets;
  }

  Scenario s{1, 1};
};

TEST_F(Blocks, FollowGrantsAndRunningOut) {
  configure();
  grant("a", 2);
  start();
  EXPECT_EQ(time_to_news(), 2h);
  EXPECT_THAT(told(), ElementsAre("abc", "", "abc"));
}

TEST_F(Blocks, FollowBudgetsAndEnds) {
  grant("a", 100);
  set_terms("{monthlyBudget: 1, endsAt: '2030-03-15'}");
  configure();
  const std::int64_t id = start();
  const TimePoint started = s.now;
  EXPECT_EQ(time_to_news(), 1h);
  s.observe({id}, {.kind = Scenario::Kind::exited,
                   .started_at = started,
                   .finished_at = s.now,
                   .exit_code = 143,
                   .reason = Reason::Cancelled});
  time_to_news();
  EXPECT_EQ(s.now, billing::month_start(started, 1));
  time_to_news();
  EXPECT_EQ(s.now, must(parse_time("2030-03-15")));
  EXPECT_THAT(told(), ElementsAre("", "abc", "", "abc"));
}

TEST_F(Blocks, SpareAnAccountWhileAnybodyCanSpendUnderIt) {
  reorganize([](Organization& organization) -> Result<> {
    billing::open_sub_wallet(organization, {"a", "ann"});
    return {};
  });
  grant("a", 1, "ann");
  create("{name: b, slurmAccount: abc}");
  create("{name: c, slurmAccount: root}");
  configure();
  EXPECT_THAT(told(), ElementsAre(""));
}

TEST_F(Blocks, WaitForTheSite) {
  const auto site = std::exchange(s.config.site, nullptr);
  configure();
  EXPECT_THAT(told(), IsEmpty());
  s.config.site = site;
  configure();
  EXPECT_THAT(told(), ElementsAre("abc"));
}

TEST_F(Blocks, AreLiftedOnceWhenTheOptionIsOff) {
  s.config.slurm.enforce_credit = false;
  configure();
  configure();
  grant("a", 1);
  EXPECT_THAT(told(), ElementsAre(""));
  EXPECT_FALSE(s.state().next_wake());
}

TEST_F(Blocks, NeedAPriceOnTheCluster) {
  configure();
  s.config.pools[1].price = {};
  configure();
  EXPECT_THAT(told(), ElementsAre("abc", ""));
}

}  // namespace
}  // namespace drover::control
