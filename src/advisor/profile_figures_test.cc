#include "advisor/profile_figures.h"

#include "base/testing.h"

namespace drover::advisor {
namespace {

/// At `price` for a GPU-second.
ProfilePoint point(const char* pool, int gpus, std::int64_t price, const std::vector<int>& times) {
  ProfilePoint made{.pool = pool, .size = whole(gpus), .hourly_cost = Money{price}};
  made.resources.gpus = whole(gpus);
  for (const int seconds : times) {
    made.runs.push_back({.phase = Phase::Completed,
                         .seconds = static_cast<double>(seconds),
                         .cost = Money{price * gpus * seconds}});
  }
  return made;
}

TEST(Profile, ComparesMediansWithThePoolsSmallestSize) {
  Profile profile{.id = 1,
                  .points = {point("a", 4, 1, {40}), point("a", 2, 1, {900, 60, 59}),
                             point("b", 4, 2, {30, 50}), point("b", 8, 2, {20})}};
  sum_up(profile);

  const auto& points = profile.points;
  EXPECT_EQ(points[1].seconds, 60);
  EXPECT_EQ(points[0].speedup, 1.5);
  EXPECT_EQ(points[0].efficiency, 0.75);
  EXPECT_EQ(points[3].efficiency, 1);
  EXPECT_EQ(points[2].cost, Money{320});
  EXPECT_EQ(points[2].pareto, false);
  for (const std::size_t best : {0U, 1U, 3U}) EXPECT_EQ(points[best].pareto, true);
}

TEST(Profile, WhatDidNotCompleteHasNoFiguresButItsCost) {
  Profile profile{.id = 1, .points = {point("a", 1, 0, {}), point("a", 2, 0, {10}), {}}};
  profile.points[0].runs.push_back({.phase = Phase::Failed, .cost = Money{5}});
  profile.points[2].refusal = "too large";
  sum_up(profile);

  EXPECT_EQ(profile.points[0].state, PointState::Failed);
  EXPECT_FALSE(profile.points[0].seconds || profile.points[0].pareto.has_value());
  EXPECT_EQ(profile.points[1].speedup, 1);
  EXPECT_EQ(profile.points[2].state, PointState::Refused);
  EXPECT_EQ(profile.cost, Money{5});
  EXPECT_EQ(profile.cost_basis, CostBasis::gpu_hours);
}

TEST(Profile, ExpectsARunToLastAsLongAsItsPointsOrElseTheMedianPoints) {
  const TimePoint now(1000s);
  Profile profile{
      .id = 1, .points = {point("a", 1, 0, {100}), point("a", 2, 0, {40}), point("a", 4, 0, {})}};
  profile.points[1].runs.push_back({.phase = Phase::Pending});
  profile.points[2].runs = {{.phase = Phase::Failed, .replaced_by = 9}, {.phase = Phase::Pending}};
  sum_up(profile);
  EXPECT_EQ(profile.runs.total, 4);
  EXPECT_FALSE(expected_end(profile, now));

  profile.points[0].runs.push_back({.phase = Phase::Running, .started_at = now - 30s});
  sum_up(profile);
  EXPECT_EQ(expected_end(profile, now), now + 70s + 40s + 70s);
}

}  // namespace
}  // namespace drover::advisor
