#include "slurm_commands/steps/layout.h"

#include <gmock/gmock.h>

#include "slurm_commands/steps/gpu_binding.h"
#include "slurm_commands/steps/multi_prog.h"
#include "slurm_commands/steps/pmix_router.h"
#include "slurm_commands/steps/task_states.h"

namespace drover::slurm_commands::steps {
namespace {

using testing::ElementsAre;

std::vector<JobNode> two_nodes(int gpus = 0) {
  return {{"a", 4, gpus, 2}, {"b", 4, gpus, 2}};
}

/// The node of each task, "waits", or the error.
std::string nodes_for(const StepRequest& request, const std::vector<JobNode>& job = two_nodes(),
                      const std::vector<Holding>& held = {}) {
  const auto layout = lay_out(request, job, held);
  if (!layout) return layout.error().message;
  if (!*layout) return "waits";
  std::string names;
  for (const int node : (*layout)->node_of_task) {
    names += (*layout)->nodes.at(static_cast<std::size_t>(node)).node;
  }
  return names;
}

TEST(Layout, SpreadsTasksEvenlyAndNumbersThemAsAsked) {
  EXPECT_EQ(nodes_for({}), "ab");
  EXPECT_EQ(nodes_for({.tasks = 1}), "a");
  EXPECT_EQ(nodes_for({.tasks = 5}), "aaabb");
  EXPECT_EQ(nodes_for({.cpus_per_task = 2}), "aabb");
  EXPECT_EQ(nodes_for({.tasks_per_node = 3}), "aaabbb");
  EXPECT_EQ(nodes_for({.tasks = 5, .spread = Spread::cyclic}), "ababa");
  EXPECT_EQ(nodes_for({.tasks = 6, .spread = Spread::plane, .plane_size = 2}), "aabbaa");
  EXPECT_EQ(nodes_for({.tasks = 3, .spread = Spread::plane, .plane_size = 4}), "aab");
  EXPECT_EQ(nodes_for({.required = {"b", "a", "b"}, .spread = Spread::arbitrary}), "bab");
}

TEST(Layout, KeepsTheJobsOwnCountsForAllOfItsTasks) {
  EXPECT_EQ(nodes_for({.tasks = 4}, {{"a", 4, 0, 1}, {"b", 4, 0, 3}}), "abbb");
}

TEST(Layout, ChoosesNodesAsTold) {
  EXPECT_EQ(nodes_for({.required = {"b"}}), "b");
  EXPECT_EQ(nodes_for({.nodes = 2, .required = {"b"}}), "ab");
  EXPECT_EQ(nodes_for({.excluded = {"a"}}), "b");
  EXPECT_EQ(nodes_for({.nodes = 1, .first_node = 1}), "b");
  EXPECT_EQ(nodes_for({.nodes = 1, .most_nodes = 9}), "ab");
}

TEST(Layout, RefusesWhatCanNeverFit) {
  EXPECT_EQ(nodes_for({.tasks = 9}), "More processors requested than permitted");
  EXPECT_EQ(nodes_for({.cpus_per_task = 5}), "More processors requested than permitted");
  EXPECT_EQ(nodes_for({.tasks = 9, .overcommit = true}), "aaaaabbbb");
  EXPECT_EQ(nodes_for({.tasks = 1025, .overcommit = true}), "Task count specification invalid");
  EXPECT_EQ(nodes_for({.required = {"c"}}), "Requested node configuration is not available");
  EXPECT_EQ(nodes_for({.first_node = 2}), "Requested node configuration is not available");
  EXPECT_EQ(nodes_for({.gpus = 5}, two_nodes(2)), "Invalid generic resource (gres) specification");
}

TEST(Layout, GoesWhereThereIsRoomOrWaits) {
  const std::vector<Holding> held{{"a", 3}};

  EXPECT_EQ(nodes_for({.nodes = 1, .tasks = 2}, two_nodes(), held), "bb");
  EXPECT_EQ(nodes_for({.tasks = 4}, two_nodes(), held), "abbb");
  EXPECT_EQ(nodes_for({.tasks = 6}, two_nodes(), held), "waits");
  EXPECT_EQ(nodes_for({.tasks = 6, .overlap = true}, two_nodes(), held), "aaabbb");
}

TEST(Layout, TakesAllOfANodesGpusUnlessItNamesSome) {
  const std::vector<Holding> held{{"a", 1, {0}}, {"b", 1, {1}}};

  EXPECT_EQ(nodes_for({.tasks = 1}, two_nodes(2), held), "waits");
  EXPECT_EQ(nodes_for({.tasks = 1, .gpus_per_node = 0}, two_nodes(2), held), "a");
  const Layout layout = lay_out({.gpus_per_task = 1}, two_nodes(2), held).value().value();
  EXPECT_THAT(layout.nodes[0].gpus, ElementsAre(1));
  EXPECT_THAT(layout.nodes[1].gpus, ElementsAre(0));
}

TEST(GpuBinding, ChoosesAmongTheStepsGpus) {
  const auto seen = [](std::string_view text, std::size_t local) {
    return GpuBinding::parse(text).value().choose({4, 5, 6, 7}, local);
  };

  EXPECT_THAT(seen("none", 1), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(seen("per_task:2", 1), ElementsAre(6, 7));
  EXPECT_THAT(seen("verbose,single:2", 3), ElementsAre(5));
  EXPECT_THAT(seen("map_gpu:3*2,0", 1), ElementsAre(7));
  EXPECT_THAT(seen("mask_gpu:0x3,c", 1), ElementsAre(6, 7));
  for (const char* text : {"", "single:0", "map_gpu:", "mask_gpu:0", "map_gpu:1*x", "near"}) {
    EXPECT_FALSE(GpuBinding::parse(text)) << text;
  }
}

TEST(MultiProg, GivesEachTaskItsCommand) {
  EXPECT_THAT(
      read_multi_prog("# roles\n1-2 work %t:%o '%t b'\n* lead \\\n x\n", 3).value(),
      ElementsAre(Words{"lead", "x"}, Words{"work", "1:0", "%t b"}, Words{"work", "2:1", "%t b"}));
  EXPECT_EQ(read_multi_prog("0 a\n0-5 b\n", 3).error().line, 2);
  EXPECT_EQ(read_multi_prog("0 a\n", 2).error().message, "no record for task id 1");
}

TEST(TaskStates, CountsASignalBeforeAnyExitCode) {
  TaskStates states(4);
  states.note({{0}, 200 << 8});
  states.note({{2}, 15});

  EXPECT_EQ(states.worst(), 15);
  EXPECT_EQ(name_tasks({3, 0, 2}), "tasks 0,2-3");
}

TEST(PmixRouter, EndsAFenceWhenEachOfItsNodesHasJoined) {
  const Layout layout{{{"a"}, {"b"}, {"c"}}, {0, 1, 2}};
  PmixRouter router(layout);

  EXPECT_TRUE(router.route(2, frame::fence, {.ticket = 7, .ranks = {0, 2}, .data = "C"}).empty());
  EXPECT_TRUE(router.route(0, frame::fence, {.ticket = 1, .data = "of another"}).empty());
  const auto answers = router.route(0, frame::fence, {.ticket = 2, .ranks = {0, 2}, .data = "A"});

  ASSERT_EQ(answers.size(), 2);
  const auto last = from_own_json<PmixMessage>(answers[1].frame.payload).value();
  EXPECT_EQ(std::tuple(answers[1].node, last.ticket, last.data), std::tuple(2U, 7, "AC"));
}

}  // namespace
}  // namespace drover::slurm_commands::steps
