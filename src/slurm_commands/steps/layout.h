#pragma once

// Which of a job's nodes, CPUs and GPUs a step gets, and where each of its tasks runs.

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/result.h"

namespace drover::slurm_commands::steps {

struct JobNode {
  std::string name;
  int cpus = 1;
  int gpus = 0;
  int tasks = 1;          ///< As the job itself lays them out.
  int usual_gpus = gpus;  ///< For a step that names none.
};

BOOST_DEFINE_ENUM_CLASS(Spread, block, cyclic, plane, arbitrary)

/// What is not given follows from the rest, or from the job.
struct StepRequest {
  std::optional<int> nodes;
  std::optional<int> most_nodes;
  std::optional<int> tasks;
  std::optional<int> tasks_per_node;
  std::optional<int> cpus_per_task;
  int usual_cpus_per_task = 1;  ///< The job's, which a task holds if the node has as many.
  std::optional<int> gpus;
  std::optional<int> gpus_per_node;
  std::optional<int> gpus_per_task;
  std::vector<std::string> required;  ///< With Spread::arbitrary, the node of each task.
  std::vector<std::string> excluded;
  int first_node = 0;
  Spread spread = Spread::block;
  int plane_size = 1;
  bool overcommit = false;
  bool overlap = false;
};
DROVER_RECORD(StepRequest, (), nodes, most_nodes, tasks, tasks_per_node, cpus_per_task,
              usual_cpus_per_task, gpus, gpus_per_node, gpus_per_task, required, excluded,
              first_node, spread, plane_size, overcommit, overlap)

/// What a step has on one node.
struct Holding {
  std::string node;
  int cpus = 0;
  std::vector<int> gpus;  ///< Positions among the node's own.
};
DROVER_RECORD(Holding, (), node, cpus, gpus)

struct Layout {
  std::vector<Holding> nodes;     ///< In the job's order.
  std::vector<int> node_of_task;  ///< Positions in `nodes`.

  [[nodiscard]] std::vector<int> tasks_on(std::size_t node) const;
};
DROVER_RECORD(Layout, (), nodes, node_of_task)

/// Nothing while others hold what it needs. An error, in Slurm's words, if it can never fit.
Result<std::optional<Layout>> lay_out(const StepRequest& request, const std::vector<JobNode>& job,
                                      const std::vector<Holding>& held);

}  // namespace drover::slurm_commands::steps
