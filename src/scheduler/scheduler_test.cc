#include "scheduler/scheduler.h"

#include <random>

#include "base/testing.h"

namespace drover::scheduler {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Node node(int gpus, int cpus, std::string pool = "default") {
  Node made{.pool = std::move(pool), .name = "n", .cpus = whole(cpus), .memory = mebibytes(1000)};
  for (int index = 0; index < gpus; ++index) made.gpus.push_back({.index = index});
  return made;
}

Request needs(int gpus, int cpus = 1, int memory = 0) {
  return {{whole(gpus), whole(cpus), mebibytes(memory)}};
}

class Queue {
 public:
  explicit Queue(std::vector<Node> nodes) { scheduler.set_nodes(std::move(nodes)); }

  void submit(std::int64_t id, Request request, Priority priority = Priority::medium) {
    scheduler.set_demand({id, priority, std::move(request)});
  }
  void finish(std::int64_t id) { scheduler.release(placed.extract(id).mapped()); }

  std::vector<std::int64_t> started() {
    std::vector<std::int64_t> ids;
    for (Start& start : scheduler.decide()) {
      ids.push_back(start.workload);
      placed[start.workload] = std::move(start.placement);
    }
    return ids;
  }

  template <class Kind>
  [[nodiscard]] Kind why(std::int64_t id) const {
    return std::get<Kind>(scheduler.explain({id}).at(id));
  }

  Scheduler scheduler;
  std::map<std::int64_t, Placement> placed;
};

TEST(Scheduler, StartsByPriorityThenAge) {
  Queue q({node(0, 3)});
  q.submit(1, needs(0), Priority::low);
  q.submit(2, needs(0, 1, 5));
  q.submit(3, needs(0));
  q.submit(4, needs(0), Priority::high);

  EXPECT_THAT(q.started(), ElementsAre(4, 2, 3));
}

TEST(Scheduler, GivesEachPodItsOwnGpus) {
  Queue q({node(4, 8)});
  q.submit(1, needs(1));
  q.submit(2, needs(2));
  q.started();
  q.finish(1);
  q.submit(3, needs(2));
  q.started();

  EXPECT_THAT(q.placed[2].gpus, ElementsAre(1, 2));
  EXPECT_THAT(q.placed[3].gpus, ElementsAre(0, 3));
}

TEST(Scheduler, SmallWorkDoesNotStarveLarge) {
  Queue q({node(2, 8)});
  q.submit(1, needs(1));
  q.started();
  q.submit(2, needs(2));
  q.submit(3, needs(1));

  EXPECT_THAT(q.started(), IsEmpty());
  EXPECT_EQ(q.why<NotFree>(2).free.gpus, whole(1));
  EXPECT_EQ(q.why<Behind>(3).workload, 2);
  q.finish(1);
  EXPECT_THAT(q.started(), ElementsAre(2));
}

TEST(Scheduler, LaterWorkUsesWhatTheFirstInLineDoesNotNeed) {
  Queue q({node(1, 3)});
  q.submit(1, needs(1));
  q.submit(2, needs(1));
  q.submit(3, needs(0));
  q.submit(4, needs(0));

  EXPECT_THAT(q.started(), ElementsAre(1, 3));
}

TEST(Scheduler, AForeignProcessTakesItsGpuAndHoldsUpNothingElse) {
  Node busy = node(2, 2);
  busy.gpus[0].foreign_process = true;
  Queue q({busy});
  q.submit(1, needs(2, 2));
  q.submit(2, needs(1));

  EXPECT_THAT(q.started(), ElementsAre(2));
  EXPECT_THAT(q.placed[2].gpus, ElementsAre(1));
  EXPECT_EQ(q.why<NotFree>(1).foreign_gpus, 1);
}

TEST(Scheduler, WhatCanNeverFitHoldsUpNothing) {
  Queue q({node(1, 2)});
  q.submit(1, needs(0, 3));
  q.submit(2, needs(0, 2));

  EXPECT_THAT(q.started(), ElementsAre(2));
  EXPECT_EQ(q.why<TooLarge>(1).largest.cpus, whole(2));
}

TEST(Scheduler, TriesPoolsInTheOrderGiven) {
  Queue q({node(0, 1, "a"), node(0, 1, "b")});
  Request request = needs(0);
  request.pools = {"b", "a"};
  q.submit(1, request);
  q.submit(2, request);
  q.started();

  EXPECT_EQ(q.placed[1].pool, "b");
  EXPECT_EQ(q.placed[2].pool, "a");
}

TEST(Scheduler, AnExclusivePodIsAloneAndHasEveryGpu) {
  Queue q({node(2, 4)});
  Request alone = needs(0);
  alone.exclusive = true;
  q.submit(1, needs(0));
  q.submit(2, alone);
  q.submit(3, needs(0));

  EXPECT_THAT(q.started(), ElementsAre(1));
  q.finish(1);
  EXPECT_THAT(q.started(), ElementsAre(2));
  EXPECT_THAT(q.placed[2].gpus, ElementsAre(0, 1));
}

TEST(Scheduler, WhatIsHeldStaysHeldWhenThePoolsChange) {
  Queue q({node(2, 2, "old")});
  q.submit(1, needs(2, 2));
  q.started();
  q.scheduler.set_nodes({node(0, 2, "cpu"), node(2, 2, "gpu")});
  q.submit(2, needs(1));
  q.submit(3, needs(0, 2));

  EXPECT_THAT(q.started(), IsEmpty());
  q.finish(1);
  EXPECT_THAT(q.started(), ElementsAre(2, 3));
}

TEST(Scheduler, StartsAsManyRunsAsFit) {
  Queue q({node(0, 3)});
  q.scheduler.set_demand({7, Priority::medium, needs(0), 1'000'000});

  EXPECT_THAT(q.started(), ElementsAre(7, 7, 7));
}

TEST(Scheduler, NeverOverAllocatesAndStartsEverythingInTheEnd) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    const Node machine = node(4, 8);
    Queue q({machine});
    std::size_t started = 0;
    for (std::int64_t id = 1; id <= 60 || !q.placed.empty(); ++id) {
      if (id <= 60) q.submit(id, needs(below(5), 1 + below(8), below(1001)), Priority(below(7)));
      if (!q.placed.empty() && below(2) == 0) q.finish(q.placed.begin()->first);
      started += q.started().size();

      Resources held;
      std::set<int> gpus;
      for (const auto& [holder, placement] : q.placed) {
        held += placement.resources;
        gpus.insert(placement.gpus.begin(), placement.gpus.end());
      }
      ASSERT_TRUE(held.fits_in(machine.capacity()));
      ASSERT_EQ(whole(std::ssize(gpus)), held.gpus);
    }
    EXPECT_EQ(started, 60);
  }
}

}  // namespace
}  // namespace drover::scheduler
