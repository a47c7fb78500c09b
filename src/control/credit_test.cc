#include <random>

#include "billing/funding.h"
#include "billing/months.h"
#include "control/scenario.h"
#include "store/accounting.h"

namespace drover::control {
namespace {

using testing::HasSubstr;
using Kind = Scenario::Kind;

Money credits(std::string_view text) {
  return must(parse_money(text));
}

class Credit : public testing::Test {
 protected:
  Credit() { set_price(credits("58")); }

  void set_price(Money price) {
    s.config.pools[0].price.gpu_hour = price;
    must(s.change([&](State& state) -> Result<Accepted> {
      state.configure(std::make_shared<const Config>(s.config));
      return Accepted{};
    }));
  }

  void grant(std::string_view amount) {
    must(s.change([&](State& state) {
      return state.post({.from = std::string(issued_account),
                         .to = wallet_account("default"),
                         .amount = credits(amount),
                         .project = "default"});
    }));
  }

  void set_terms(const std::string& patch) {
    must(s.change([&](State& state) {
      return state.reorganize([&](Organization& organization) {
        return billing::update_terms(organization, "default", must(parse_yaml(patch)));
      });
    }));
  }

  void begin(std::int64_t id) { s.observe({id}, {.kind = Kind::started, .started_at = s.now}); }

  std::int64_t start(int gpus) {
    const std::int64_t id = s.submit(formatted("resources: {{gpus: {}}}", gpus));
    begin(id);
    return id;
  }

  void end(std::int64_t id) {
    const bool was_told = s.get(id).phase == Phase::Stopping;
    s.exit({id}, was_told ? 143 : 0, was_told ? std::optional(Reason::Cancelled) : std::nullopt);
  }

  /// Passes from wake to wake, as the loop does.
  void sleep_until_stopping(std::int64_t id) {
    while (s.get(id).phase != Phase::Stopping) s.pass(s.state().next_wake().value() - s.now);
  }

  [[nodiscard]] Statement statement(TimePoint from = TimePoint::min(),
                                    TimePoint until = TimePoint::max()) const {
    return must(s.store->read([&](store::Database& database) {
      return store::read_statement(database, {"default", {}, from, until}, {INT64_MAX});
    }));
  }

  [[nodiscard]] std::vector<TimePoint> warnings_of(std::int64_t id) const {
    const auto events = must(s.store->read([&](store::Database& database) {
      return store::list_events(database, {id}, {"CreditLow"}, {});
    }));
    std::vector<TimePoint> times;
    times.reserve(events.items.size());
    for (const Event& event : events.items) times.push_back(event.created_at);
    return times;
  }

  Scenario s{40, 20};
  const TimePoint origin = s.now;
};

TEST_F(Credit, EighteenGpusForAnHourAt58Cost1044) {
  grant("5000");
  const auto id = s.submit("resources: {gpus: 18}");
  s.pass(5min);
  begin(id);
  s.pass(1h);
  end(id);

  EXPECT_EQ(s.get(id).cost, credits("1044"));
  EXPECT_EQ(statement().closing_balance, credits("3956"));
}

TEST_F(Credit, WorkIsWarnedAnHourAheadAndStoppedAsTheWalletEmpties) {
  grant("580");
  const auto id = start(1);
  sleep_until_stopping(id);

  EXPECT_EQ(warnings_of(id), std::vector{origin + 9h});
  EXPECT_EQ(s.now, origin + 10h);
  end(id);
  EXPECT_EQ(s.get(id).reason, Reason::OutOfCredit);
  EXPECT_EQ(statement().closing_balance, Money{});
  EXPECT_THAT(error_of(s.resume({id})), HasSubstr("has no credit left"));

  grant("1");
  must(s.resume({id}));
  EXPECT_EQ(s.get(id).phase, Phase::Initializing);
}

TEST_F(Credit, TwentyJobsOverdrawAWalletByTheirGracePeriodsAlone) {
  grant("116");
  std::vector<std::int64_t> ids(20);
  std::ranges::generate(ids, [&] { return start(1); });
  sleep_until_stopping(ids[0]);
  EXPECT_EQ(s.taken<StopPod>().size(), 20);
  s.pass(36s);
  for (const std::int64_t id : ids) end(id);

  EXPECT_EQ(statement().closing_balance, credits("-11.6"));
}

TEST_F(Credit, WorkThatWaitsForABudgetStartsWithTheNextMonth) {
  grant("100000");
  set_terms("monthlyBudget: 1160");
  const auto first = start(20);
  const auto second = s.submit("resources: {gpus: 1}");
  sleep_until_stopping(first);
  end(first);
  s.restart_server();

  EXPECT_EQ(s.state().explain({second}).at(second).reason, Reason::OutOfCredit);
  while (s.get(second).phase == Phase::Pending) s.pass(s.state().next_wake().value() - s.now);
  EXPECT_EQ(format_time(s.now), "2030-02-01T00:00:00.000Z");
}

TEST_F(Credit, EachMonthsStatementHasItsOwnPartOfALongRun) {
  grant("100000");
  const auto id = start(1);
  s.pass(std::chrono::days(31 + 28) + 1h);
  end(id);

  const Statement february =
      statement(billing::month_start(origin, 1), billing::month_start(origin, 2));
  EXPECT_EQ(february.total, 1);
  EXPECT_EQ(february.opening_balance, credits("56848"));
  EXPECT_EQ(february.charged, credits("38976"));
  EXPECT_EQ(february.closing_balance, credits("17872"));
  EXPECT_EQ(statement().closing_balance, credits("17814"));
}

TEST_F(Credit, AStopAtTheVeryMomentOfAReviewIsChargedOnceAcrossARestart) {
  grant("58");
  const auto id = start(1);
  sleep_until_stopping(id);
  s.stop({id});
  s.restart_server();
  const engines::Observation exit{.kind = Kind::exited,
                                  .started_at = origin,
                                  .finished_at = s.now,
                                  .exit_code = 143,
                                  .reason = Reason::Cancelled};
  s.observe({id}, exit);
  s.restart_server();
  s.observe({id}, exit);

  EXPECT_EQ(statement().charged, credits("58"));
}

TEST_F(Credit, WhatEndedEarlyInAnOutageCostsNobodyElseTheirRun) {
  grant("1160");
  const auto lasting = start(1);
  const auto ended = start(10);
  s.now += 10h;
  s.restart_server();
  s.observe({lasting}, {.kind = Kind::started, .started_at = origin});
  s.observe(
      {ended},
      {.kind = Kind::exited, .started_at = origin, .finished_at = origin + 6min, .exit_code = 0});

  EXPECT_EQ(s.get(ended).cost, credits("58"));
  EXPECT_EQ(s.get(lasting).phase, Phase::Running);
  EXPECT_THAT(warnings_of(lasting), testing::IsEmpty());
}

TEST_F(Credit, WhatRanOutDuringAnOutageIsStoppedEvenIfItsRunnerIsSilent) {
  grant("58");
  const auto id = start(1);
  s.now += 10h;
  s.restart_server();
  sleep_until_stopping(id);

  EXPECT_LT(s.now, origin + 10h + 1min);
}

TEST_F(Credit, AnAttemptWhoseRunnerWasLostIsFree) {
  grant("580");
  const auto id = start(1);
  s.pass(1h);
  s.observe({id}, {.kind = Kind::absent});

  EXPECT_EQ(s.get(id).reason, Reason::NodeFailure);
  EXPECT_EQ(statement().charged, Money{});
  EXPECT_EQ(s.state().accountant().wallet("default", "", s.now).accruing, Money{});
}

class RandomCredit : public Credit, public testing::WithParamInterface<unsigned> {
 protected:
  struct Attempt {
    Money rate;
    std::optional<TimePoint> start;
  };

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  void act() {
    const std::int64_t id = ids.empty() ? 0 : *(ids.rbegin() + below(8) % std::ssize(ids));
    switch (id == 0 ? 0 : below(10)) {
      case 0:
      case 1: return submit();
      case 2: return s.stop({id});
      case 3: return (void)s.restart({id});
      case 4: return set_price({1 + below(99'000'000)});
      case 5: return s.restart_server();
      case 6: return grant("20000");
      case 7: return s.pass(Duration(below(500'000'000)));
      default: return play_engine();
    }
  }

  void submit() {
    const auto accepted =
        s.try_submit(formatted("resources: {{gpus: {}}}\n{}", 1 + below(12),
                               below(2) == 0 ? "type: training" : "priority: high"));
    if (accepted) {
      ids.push_back(accepted->target.workload);
    } else {
      EXPECT_THAT(error_of(accepted), HasSubstr("has no credit left"));
    }
  }

  /// Each is placed at the price of the moment.
  void note_placements() {
    const std::vector<StartPod> starts = s.taken<StartPod>();
    for (; placed_ < starts.size(); ++placed_) {
      const engines::PodRequest& pod = starts[placed_].request;
      live[pod.id] = {{s.config.pools[0].price.gpu_hour.count * std::ssize(pod.pods[0].gpus)}};
    }
  }

  void play_engine() {
    if (live.empty()) return;
    const auto [id, attempt] = *std::next(live.begin(), below(static_cast<int>(live.size())));
    if (!attempt.start) {
      live[id].start = s.now;
      return begin(id);
    }
    const auto exact = __int128{attempt.rate.count} * (s.now - *attempt.start).count();
    const Money cost{static_cast<std::int64_t>((exact + 1'800'000) / 3'600'000)};
    if (cost > Money{}) expected[{id, s.get(id).attempt}] = cost;
    live.erase(id);
    end(id);
  }

  std::vector<std::int64_t> ids;
  std::map<std::int64_t, Attempt> live;
  std::map<std::pair<std::int64_t, int>, Money> expected;

 private:
  std::mt19937 random_{GetParam()};
  std::size_t placed_ = 0;
};

TEST_P(RandomCredit, EachAttemptIsChargedItsRateTimesItsRunTimeAndTheLedgerBalances) {
  grant("100000");
  for (int step = 0; step < 600; ++step) {
    act();
    note_placements();
  }

  const Statement all = statement();
  std::map<std::pair<std::int64_t, int>, Money> charged;
  for (const LedgerEntry& entry : all.entries) {
    if (entry.kind == EntryKind::charge) charged[{*entry.workload, *entry.attempt}] += entry.amount;
  }
  EXPECT_GT(expected.size(), 10);
  EXPECT_EQ(charged, expected);
  EXPECT_EQ(all.closing_balance, all.granted - all.charged);
  EXPECT_EQ(all.closing_balance, s.state().accountant().wallet("default", "", s.now).posted);
  must(s.store->read([](store::Database& database) { return store::check_ledger(database, ""); }));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCredit, testing::Range(1U, 6U));

}  // namespace
}  // namespace drover::control
