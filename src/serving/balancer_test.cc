#include <gmock/gmock.h>

#include <future>
#include <list>
#include <map>
#include <thread>

#include "serving/errand.h"
#include "telemetry/series_names.h"

namespace drover::serving {
namespace {

using Kind = Denial::Kind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

bool stays() {
  return false;
}

class Balancing : public testing::Test {
 protected:
  void start(int replicas, bool have_answered = true) {
    service.desired = replicas;
    service.replicas.reserve(static_cast<std::size_t>(replicas));
    for (int position = 0; position < replicas; ++position) {
      service.replicas.push_back({.position = position,
                                  .is_probed = true,
                                  .passes_probes = true,
                                  .has_answered = have_answered});
    }
    balancer.update(service);
  }

  Errand& arrive() { return errands.emplace_back(balancer, 1000); }

  static std::int64_t place(Errand& errand) {
    return errand.seek(stays) ? -1 : errand.replica().target.position.value_or(-1);
  }

  std::future<std::int64_t> line_up(Errand& errand) {
    const int before = balancer.figures().waiting;
    auto placed = std::async(std::launch::async, [&errand] { return place(errand); });
    while (balancer.figures().waiting == before) std::this_thread::yield();
    return placed;
  }

  static std::optional<Kind> denial_of(Errand& errand, bool (*is_abandoned)() = stays) {
    const auto denial = errand.seek(is_abandoned);
    return denial ? std::optional(denial->kind) : std::nullopt;
  }

  store::Service service;
  int rings = 0;
  Balancer balancer{[this] { ++rings; }};
  std::list<Errand> errands;
};

TEST_F(Balancing, GivesTheReplicaThatHasTheFewestAndTakesTurnsAmongEquals) {
  start(3);
  const std::int64_t busy = place(arrive());

  std::map<std::int64_t, int> given;
  for (int request = 0; request < 10; ++request) {
    ++given[place(arrive())];
    errands.pop_back();
  }

  EXPECT_EQ(given[busy], 0);
  EXPECT_EQ(given[(busy + 1) % 3], 5);
  EXPECT_EQ(rings, 0);
}

TEST_F(Balancing, ARequestThatWasNotDeliveredKeepsItsPlace) {
  service.rules.concurrency_limit = 1;
  service.rules.max_waiting = 1;
  start(1);
  Errand& first = arrive();
  place(first);
  auto second = line_up(arrive());
  EXPECT_EQ(denial_of(arrive()), Kind::full);

  auto again = line_up(first);
  const Replicas knocked = balancer.take_chores().to_knock;
  EXPECT_EQ(balancer.figures().ready, 0);
  EXPECT_THAT(balancer.take_chores().to_knock, IsEmpty());
  balancer.hear(*knocked.at(0), true);

  EXPECT_EQ(again.get(), 0);
  EXPECT_EQ(balancer.figures().waiting, 1);
  first.finish({});
  EXPECT_EQ(second.get(), 0);
}

TEST_F(Balancing, OneThatDroppedAConnectionIsTheLastResort) {
  service.rules.concurrency_limit = 2;
  start(2);
  const std::int64_t doubted = place(arrive());
  errands.back().finish({.was_dropped = true});

  const std::vector places{place(arrive()), place(arrive()), place(arrive())};

  EXPECT_THAT(places, ElementsAre(1 - doubted, 1 - doubted, doubted));
  Errand& last_of_doubted = errands.back();
  place(arrive());
  auto waiting = line_up(arrive());
  last_of_doubted.finish({.was_dropped = true});
  EXPECT_EQ(balancer.figures().waiting, 1);
  balancer.hear(*balancer.take_chores().to_knock.at(0), true);
  EXPECT_EQ(waiting.get(), doubted);
}

TEST_F(Balancing, OneThatLeavesGetsNoMoreAndIsRetiredAfterItsLast) {
  service.rules.max_waiting = 0;
  start(1);
  place(arrive());
  service.replicas[0].is_leaving = true;
  balancer.update(service);

  EXPECT_EQ(denial_of(arrive()), Kind::full);
  EXPECT_THAT(balancer.take_chores().drained, IsEmpty());
  errands.clear();
  EXPECT_EQ(rings, 1);
  EXPECT_THAT(balancer.take_chores().drained, SizeIs(1));
}

TEST_F(Balancing, TheWaitForAColdStartIsNotHeldAgainstTheReplicas) {
  start(1, false);
  auto cold = line_up(arrive());
  const Moment arrived = balancer.figures().at;
  while (balancer.figures().at == arrived) std::this_thread::yield();
  balancer.hear(*balancer.take_chores().to_knock.at(0), true);
  cold.get();
  place(arrive());

  for (Errand& errand : errands) errand.finish({Ending::Verdict::succeeded, true});

  EXPECT_EQ(balancer.figures().succeeded, 2);
  EXPECT_EQ(balancer.load().timed, 1);
  EXPECT_THAT(balancer.take_chores().answering, SizeIs(1));
}

TEST_F(Balancing, AWaitEndsAndOnlyAClientsOwnLeavingIsNoFailure) {
  start(0);
  EXPECT_EQ(denial_of(arrive(), [] { return true; }), Kind::abandoned);
  EXPECT_EQ(rings, 1);
  EXPECT_EQ(denial_of(errands.emplace_back(balancer, 0)), Kind::crowded);
  auto waiting = line_up(arrive());
  balancer.close();
  EXPECT_EQ(waiting.get(), -1);
  EXPECT_EQ(denial_of(arrive()), Kind::closed);
  service.rules.wait_timeout = 1ms;
  balancer.update(service);
  EXPECT_EQ(denial_of(arrive()), Kind::overdue);

  const Figures figures = balancer.figures();
  EXPECT_EQ(figures.failed, 4);
  EXPECT_EQ(figures.running + figures.waiting, 0);
}

TEST(Figures, AreStoredAsGrowthInCumulativeBuckets) {
  Figures earlier;
  earlier.latency.add(1ms);
  Figures later = earlier;
  later.at += 2s;
  later.running_time = 3s;
  for (const Microseconds time : {1500us, 1501us, Microseconds(2h)}) later.latency.add(time);

  std::map<std::string, double> stored;
  for (const telemetry::Reading& reading : readings_between(earlier, later)) {
    EXPECT_NE(reading.name, telemetry::series::first_token);
    stored[formatted("{} {}", reading.name, reading.label)] = reading.value;
  }

  EXPECT_EQ(stored.at("gateway.running "), 1.5);
  EXPECT_EQ(stored.at("gateway.latency 0.001"), 0);
  EXPECT_EQ(stored.at("gateway.latency 0.0015"), 1);
  EXPECT_EQ(stored.at("gateway.latency 0.002"), 2);
  EXPECT_EQ(stored.at("gateway.latency 3000"), 2);
  EXPECT_EQ(stored.at("gateway.latency +Inf"), 3);
  EXPECT_DOUBLE_EQ(stored.at("gateway.latency sum"), 7200.003001);
}

}  // namespace
}  // namespace drover::serving
