#include "serving/autoscaler.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace drover::serving {
namespace {

using testing::ElementsAre;

ServingRules rules(int least, int most, ScalingMetric metric, double target) {
  return {.min_replicas = least,
          .max_replicas = most,
          .metric = metric,
          .target = target,
          .scale_down_delay = 1min,
          .scale_to_zero_after = 5min};
}

/// What goes on in each second.
struct Traffic {
  int open = 0;
  int arrivals = 0;
  std::optional<Duration> latency;
};

/// A service that is given what it asks for, and is looked at once a second.
struct Scenario {
  Scenario(const ServingRules& its_rules, int replicas) {
    autoscaler.configure(its_rules, 5s);
    load.desired = load.ready = replicas;
    look();
  }

  int run(std::chrono::seconds length, const Traffic& traffic = {}) {
    for (; length > 0s; length -= 1s) {
      now += 1s;
      load.open = traffic.open;
      load.request_seconds += traffic.open;
      load.arrivals += traffic.arrivals;
      if (traffic.latency) {
        ++load.timed;
        load.timed_seconds += std::chrono::duration<double>(*traffic.latency).count();
      }
      look();
    }
    return load.desired;
  }

  int look() {
    const Decision decision = autoscaler.decide(now, load);
    if (decision.replicas != load.desired) {
      changes.push_back(decision.replicas);
      why = decision.why;
    }
    load.desired = decision.replicas;
    load.ready = can_start ? load.desired : std::min(load.ready, load.desired);
    return load.desired;
  }

  Autoscaler autoscaler;
  Moment now = Moment() + 1h;
  Load load;
  bool can_start = true;
  std::vector<int> changes;
  std::string why;
};

TEST(Autoscaler, AddsWithinItsWindowAndTakesAwayAfterTheDelay) {
  Scenario s(rules(1, 8, ScalingMetric::concurrency, 4), 1);

  EXPECT_EQ(s.run(1min, {.open = 4}), 1);
  EXPECT_EQ(s.run(5s, {.open = 13}), 4);
  EXPECT_EQ(s.why, "it has 13.0 requests at once, and the target is 4 for each replica");
  EXPECT_EQ(s.run(5s, {.open = 1000}), 8);
  EXPECT_EQ(s.run(1min, {.open = 5}), 8);
  EXPECT_EQ(s.run(6s, {.open = 5}), 2);
  EXPECT_EQ(s.run(1h), 1);
}

TEST(Autoscaler, KeepsToThePeaksOfALoadThatSwings) {
  Scenario s(rules(0, 8, ScalingMetric::concurrency, 2), 3);

  for (int swing = 0; swing < 20; ++swing) {
    s.run(10s, {.open = 6});
    s.run(45s);
  }

  EXPECT_THAT(s.changes, ElementsAre());
}

TEST(Autoscaler, AimsAtNoMoreThanAReplicaIsGiven) {
  ServingRules limited = rules(1, 8, ScalingMetric::concurrency, 10);
  limited.concurrency_limit = 2;

  EXPECT_EQ(Scenario(limited, 1).run(10s, {.open = 6}), 3);
}

TEST(Autoscaler, GoesToZeroOnlyWithNothingInFlight) {
  Scenario s(rules(0, 2, ScalingMetric::throughput, 10), 1);

  EXPECT_EQ(s.run(1h, {.open = 1}), 1);
  EXPECT_EQ(s.run(5min), 1);
  EXPECT_EQ(s.run(1s), 0);
  EXPECT_EQ(s.why, "there has been no request for 5m");
  EXPECT_EQ(s.run(1h), 0);
}

TEST(Autoscaler, WakesAtOnceWithItsActivationReplicasUntilThatIsDone) {
  ServingRules eager = rules(0, 4, ScalingMetric::concurrency, 10);
  eager.activation_replicas = 3;
  Scenario s(eager, 0);

  ++s.load.arrivals;
  EXPECT_EQ(s.autoscaler.decide(s.now, s.load).replicas, 3);
  EXPECT_EQ(s.look(), 3);
  EXPECT_EQ(s.run(1min), 3);
  EXPECT_EQ(s.run(1s), 1);
}

TEST(Autoscaler, FollowsTrafficWithNoMetric) {
  Scenario s({.min_replicas = 0, .scale_to_zero_after = 0s}, 0);

  s.run(1min, {.open = 50, .arrivals = 50});
  s.run(2s);

  EXPECT_THAT(s.changes, ElementsAre(1, 0));
}

TEST(Autoscaler, LetsASlowStartFinishButNotAnEndlessOne) {
  for (const bool starts : {true, false}) {
    Scenario s(rules(0, 1, ScalingMetric::concurrency, 1), 0);
    s.can_start = false;
    s.run(1s, {.arrivals = 1});

    EXPECT_EQ(s.run(9min), 1);
    s.can_start = starts;
    EXPECT_EQ(s.run(4min), starts ? 1 : 0);
    EXPECT_EQ(s.run(2min), 0);
  }
}

TEST(Autoscaler, DropsNothingBecauseItIsNewOrTheRulesAre) {
  Scenario s(rules(0, 8, ScalingMetric::concurrency, 1), 6);

  EXPECT_EQ(s.run(59s), 6);
  s.autoscaler.configure(rules(0, 8, ScalingMetric::concurrency, 2), 5s);
  EXPECT_EQ(s.run(59s), 6);
  s.load.is_rolling_out = true;
  EXPECT_EQ(s.run(1h), 6);
  s.load.is_rolling_out = false;
  EXPECT_EQ(s.run(59s), 6);
  EXPECT_EQ(s.run(1s), 1);
}

TEST(Autoscaler, JudgesARateOverEnoughRequests) {
  EXPECT_EQ(Scenario(rules(1, 8, ScalingMetric::throughput, 10), 1).run(9s, {.arrivals = 35}), 4);

  Scenario slow(rules(1, 8, ScalingMetric::throughput, 0.02), 1);
  for (int request = 0; request < 20; ++request) {
    slow.run(1s, {.arrivals = 1});
    slow.run(99s);
  }
  EXPECT_THAT(slow.changes, ElementsAre());
}

TEST(Autoscaler, FollowsLatencyBothWays) {
  Scenario s(rules(1, 16, ScalingMetric::latency, 100), 1);
  const auto share = [&](Duration work) {
    for (int second = 0; second < 300; ++second) {
      s.run(1s, {.open = 40, .latency = work / s.load.ready});
    }
  };

  share(550ms);
  EXPECT_THAT(s.changes, ElementsAre(2, 4, 6));
  share(250ms);
  EXPECT_THAT(s.changes, ElementsAre(2, 4, 6, 5, 4, 3));  // As the window moves on.
  EXPECT_EQ(s.run(2min), 1);
}

TEST(Autoscaler, DoesNotRunAwayOnLatency) {
  Scenario starting(rules(1, 100, ScalingMetric::latency, 100), 1);
  starting.can_start = false;
  EXPECT_EQ(starting.run(1h, {.open = 80, .latency = 1min}), 2);

  Scenario slow_anyway(rules(1, 100, ScalingMetric::latency, 100), 1);
  EXPECT_EQ(slow_anyway.run(1h, {.open = 3, .latency = 1min}), 3);
}

}  // namespace
}  // namespace drover::serving
